"""The benchmark of `why` and `lost` runs, and its scoring tells a wrong answer from a right one."""

import pytest

import attribution
from histories.episodes import KINDS, play
from histories.world import World
from support import ROOT

pytestmark = pytest.mark.slow


def test_a_history_has_every_fate_and_wrong_answers_score_badly(tmp_path):
    world = World(tmp_path, ROOT / "src", 1, 25)
    play(world, 1)
    assert len({deed.fate for deed in world.deeds}) > len(set(KINDS)) * 0.7
    kept = next(deed for deed in world.deeds if deed.session and not deed.is_lost)
    item = {"session": kept.session, "path": f"{world.root}/{kept.path}", "patch": "nonsense"}

    attribution.score_lost([item], world, tally := attribution.Tally())
    counts = tally.counts[attribution.ALL]
    assert counts["destroyed"] > 5
    assert (counts["found"], counts["false"], counts["applies"]) == (0, 1, 0)
