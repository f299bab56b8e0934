"""Search by meaning through the whole application, with a model whose vectors are bags of words."""

import os

import numpy as np
import pytest

from pensieve.app.views import Caller
from pensieve.core.errors import InvalidRequestError, OutOfScopeError
from pensieve.search.engine import ONLY_NEAR

from chat import Chat
from model_files import add_model, need_extra
from support import git, make_repo, write

SHOP = {
    "garage/sales.py": "import os\n\n\ndef wash(): pass\n\n\ndef buy_car():\n    car.buy()\n",
    "clinic/visits.py": "def call_doctor():\n    doctor.call()\n",
    "clinic/notes.md": "# Rota\n\nThe doctor is in on Mondays. Ask the doctor.\n",
    "disk.py": "def delete_folder(folder):\n    folder.delete()\n",
}


@pytest.fixture
def shop(meant, home):
    meant.choose(make_repo(home / "shop", SHOP), "on")
    meant.inner.sync(vectors=True)
    return home / "shop"


def similar(app, id=None, text=None, scope="all", **options):
    found = app.inner.similar.find(id and str(id), text, Caller(scope), **options)
    return [hit.title for hit in found.hits]


def test_who_says_when_it_went_by_meaning_alone(meant, shop):
    near = meant.inner.knowledge.experts("purchase automobile", Caller("all"))
    assert len(near.people) == 1
    assert [note for note in near.notes if "only near it in meaning" in note]
    assert meant.inner.knowledge.experts("buy car", Caller("all")).notes == []


def test_a_description_finds_the_definition(meant, shop, server):
    found = meant.search("purchase automobile")
    assert (found.mode, found.notes) == ("hybrid", [ONLY_NEAR])
    assert [(hit.title, hit.line) for hit in found.hits] == [("garage/sales.py", 7)]
    assert meant.titles("physician kind:doc") == ["clinic/notes.md"]
    assert meant.titles("physician -in:clinic") == []
    assert meant.titles("physician -Mondays") == ["clinic/visits.py"]
    assert meant.titles("kind:folder physician")[0] == "clinic/"
    assert meant.titles("kind:repo physician") == ["shop"]
    assert meant.titles("entirely unrelated matters") == []

    asked = len(server.texts)
    for name in ("purchase_automobile", "purchaseAutomobile", "garage/automobile.py"):
        assert meant.search(name).mode == "words"
    assert len(server.texts) == asked

    meant.configure(search_by_meaning=False)
    assert meant.titles("purchase automobile") == []


def test_filters_come_before_the_cut(meant, home):
    near = {f"big/{n}.md": "buy car" for n in range(300)}
    far = {f"small/{n}.txt": f"buy car and some more besides {n}" for n in range(5)}
    folder = write(home / "notes", near | far)
    meant.choose(folder, "on")
    meant.inner.sync(vectors=True)
    for query, path in (("in:small", None), ("ext:txt", None), ("", folder / "small")):
        titles = meant.titles(f"purchase automobile {query}", path, limit=3)
        assert [title.partition("/")[0] for title in titles] == ["small"] * 3


def test_a_worktree_sees_its_own_files(meant, shop, home):
    git(shop, "worktree", "add", "-q", "-b", "side", home / "side")
    write(home / "side", {"garage/sales.py": "def wash(): pass\n", "van.py": "def buy_car(): 1\n"})
    meant.inner.sync(vectors=True)
    assert meant.paths("purchase automobile", home / "side") == [home / "side/van.py"]
    assert meant.paths("purchase automobile", shop) == [shop / "garage/sales.py"]


def test_edits_and_deletions_are_followed(meant, shop):
    write(shop, {"disk.py": "def buy_car_car(): pass\n"})
    os.remove(shop / "garage/sales.py")
    meant.inner.sync(vectors=True)
    assert meant.titles("purchase automobile") == ["disk.py"]
    assert meant.titles("erase something") == []


def test_sessions_are_found_by_what_was_said(meant, home, server):
    Chat(home).turn("Tidy the logs").turn("Buy a car", "A car, bought.").run("ls", "noise").save()
    other = Chat(home).turn("Call the doctor").save()
    meant.inner.setup.start("threads")
    meant.inner.sync(vectors=True)
    (hit,) = meant.search("purchase automobile").hits
    assert (hit.kind, hit.line, hit.snippet[:9]) == ("session", 2, "Buy a car")
    assert not any("noise" in text for text in server.texts)

    other.turn("Now buy the car too").save()
    meant.inner.sync(vectors=True)
    assert similar(meant, hit.id) == ["Call the doctor"]


def test_similar(meant, shop, home):
    write(shop, {"fleet.py": "def buy_car():\n    car.buy()\n\n\ndef call_doctor(): doctor.call()"})
    assert similar(meant, f"{shop}/fleet.py:2")[0] == "garage/sales.py"
    assert similar(meant, f"{shop}/fleet.py:5", kind="code") == ["clinic/visits.py"]
    assert "fleet.py" not in similar(meant, shop / "fleet.py")
    assert similar(meant, text="def erase_folder(folder): folder.erase()") == ["disk.py"]
    assert similar(meant, text="physician", query="ext:md") == ["clinic/notes.md"]

    meant.configure(scopes={"clinic": [f"files/{shop}/clinic"]})
    assert similar(meant, text="purchase automobile", scope="clinic") == []
    with pytest.raises(OutOfScopeError):
        similar(meant, shop / "disk.py", scope="clinic")
    for bad in (
        {},
        {"id": shop / "disk.py", "text": "x"},
        {"id": shop},
        {"id": shop / "disk.py:9"},
        {"text": "x" * 30_000},
    ):
        with pytest.raises(InvalidRequestError):
            similar(meant, **bad)


def test_similar_says_how_to_switch_meaning_on(app):
    with pytest.raises(InvalidRequestError, match="sync --vectors"):
        similar(app, text="anything")


@pytest.mark.slow
def test_a_described_picture_and_a_spoken_sentence_are_found(meant, home):
    need_extra("embeddinggemma-2", media=True)
    from models.media_files import draw, record, silence, speak

    folder = write(home / "album", {"broken.png": "no picture", "plan.md": "Paint the cottage."})
    for number, subject in enumerate(("chart", "house", "form")):
        draw(subject).save(folder / f"{number}.png")
    said = ("Our flight to Paris leaves on Friday.", "The migration failed, as the disk was full.")
    sound = [speak(said[0], 30), silence(30), speak(said[1], 5)]
    record(folder / "talk.m4a", sound=np.concatenate(sound))
    add_model("embeddinggemma-2", meant.data / "models")
    meant.inner.setup.start("developer", [str(folder), "images", "audio"])
    meant.inner.sync(vectors=True)

    assert meant.titles("a house with a red roof under the sun")[0] == "1.png"
    assert meant.titles("kind:image login screen")[0] == "2.png"
    hit = meant.search("why did the migration fail").hits[0]
    assert (hit.title, hit.locator) == ("talk.m4a", "1:00-1:05")
    assert meant.search("broken").hits[0].unread
    assert meant.inner.status().meaning.unread[0].startswith("broken.png")


def test_a_hit_by_meaning_names_its_own_cue_and_line(meant, home):
    cues = "1\n00:00:01,000 --> 00:00:02,000\nGood evening\n\n"
    cues += "2\n00:12:30,000 --> 00:12:32,000\nCall the doctor\n"
    code = "'use strict';\n\n/**\n * Buy a car.\n */\nfunction go() {}\n"
    meant.choose(write(home / "mixed", {"news.srt": cues, "buy_car.js": code}), "on")
    meant.inner.sync(vectors=True)
    hit = meant.search("physician").hits[0]
    assert (hit.locator, hit.snippet) == ("12:30", "Call the doctor")
    assert meant.search("purchase automobile").hits[0].snippet == "function go() {}"


def test_the_search_that_starts_the_daemon_waits_if_words_find_nothing(meant, shop):
    meant.restart()
    assert meant.titles("purchase automobile") == ["garage/sales.py"]
