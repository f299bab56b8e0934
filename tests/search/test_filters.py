import os
import random
import re
import time

import pytest

from pensieve.app.dates import CommitDates
from pensieve.app.source import Sources
from pensieve.search.documents import prepare
from pensieve.search.engine import Engine
from pensieve.search.index import WordsIndex
from pensieve.search.items import Item
from pensieve.search.ranking import Ranking
from pensieve.search.scope import Area, Scope

from support import commit, make_repo, write


def engine_over(folder, items, private=False, source="s"):
    index = WordsIndex(folder, create=True)
    for item, text in items:
        index.add(prepare(item, text))
    index.commit()
    index.rest()
    scope = Scope((Area(source, "/r", "r"),), private)
    return Engine(index.snapshot, scope, CommitDates(Sources()), Ranking())


def item(path, source="s", kind="code", when=0.0, **fields):
    facets = (f"ext:{path.rpartition('.')[2]}", *fields.pop("facets", ()))
    return Item(f"{source}/{path}", kind, source, path, path, when, facets=facets, **fields)


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Thousands of strong matches that each filter leaves out, and five weak ones that it keeps."""
    strong = [
        (item(f"big/needle{n}.py", source), "needle noise " * 20)
        for n in range(2000)
        for source in "st"
    ]
    weak = [
        (
            item(
                f"small/{n}.md",
                kind="doc",
                when=time.time(),
                people=("Sam Lee",),
                facets=("project:shop",),
            ),
            "hay " * 200 + "rare needle",
        )
        for n in range(5)
    ]
    return engine_over(tmp_path_factory.mktemp("index"), strong + weak)


@pytest.mark.parametrize(
    "narrowing",
    [
        "kind:doc",
        "ext:md",
        "in:small",
        "-in:big",
        "since:1d",
        "-noise",
        '"hay rare"',
        "by:sam",
        "project:shop",
    ],
)
def test_filters_apply_before_any_cut_off(crowded, narrowing):
    hits = crowded.search(f"needle {narrowing}", 3).hits
    assert [hit.title[:6] for hit in hits] == ["small/"] * 3


def test_the_scope_applies_before_any_cut_off(crowded):
    narrow = Scope((Area("s", "/r", "r", folder="small"),))
    engine = Engine(crowded.snapshot, narrow, crowded.dates, crowded.ranking)
    assert [hit.title[:6] for hit in engine.search("needle", 3).hits] == ["small/"] * 3


def test_a_message_is_found_although_its_values_are_rarer_than_its_words(tmp_path):
    texts = ['"see content posts trip for a longer story"'] * 60
    texts += ['"template for"', '"for page"', '"not found"'] * 300
    texts += ['Errorf("%s: template for page %q not found")' + " pad" * 300]
    items = [(item(f"{n}.go", language="go"), text) for n, text in enumerate(texts)]
    message = 'content/posts/trip.md: template for page "about" not found'
    assert engine_over(tmp_path, items).search(message, 1).hits[0].title == "960.go"


def test_one_long_file_does_not_crowd_out_the_rest(tmp_path):
    items = [
        (item("long.py"), "needle needle\n" * 100_000),
        (item("short.py"), "hay " * 300 + "needle"),
    ]
    assert len(engine_over(tmp_path, items).search("needle", 10).hits) == 2


@pytest.mark.parametrize(
    ("private", "titles"), [(False, {"open.py"}), (True, {"open.py", "dm.py"})]
)
def test_private_items_need_a_scope_that_allows_them(tmp_path, private, titles):
    items = [(item("open.py"), "word"), (item("dm.py", private=True), "word")]
    assert {
        hit.title for hit in engine_over(tmp_path, items, private).search("word", 9).hits
    } == titles


def test_phrases_and_exclusions_agree_with_a_plain_scan(tmp_path):
    generator = random.Random(7)
    words = ["red", "reds", "blue", "green", "cat", "dog", "owl", "fox"]

    def text():
        count = generator.choice([20, 200, 2500])
        return "".join(generator.choice(words) + generator.choice("    \n") for _ in range(count))

    texts = {f"{n}.txt": text() for n in range(120)}
    engine = engine_over(tmp_path, [(item(name), content) for name, content in texts.items()])
    for _ in range(25):
        phrase = generator.choices(words, k=generator.randint(2, 5))
        pattern = re.compile(r"\b" + r"\s".join(phrase) + r"\b")
        holding = {name for name, content in texts.items() if pattern.search(content)}
        quoted = f'"{" ".join(phrase)}"'
        assert {hit.title for hit in engine.search(quoted, 200).hits} == holding
        assert {
            hit.title for hit in engine.search(f"-{quoted}", 200).hits
        } == texts.keys() - holding
        few = {hit.title for hit in engine.search(quoted, 3).hits}
        assert few <= holding
        assert len(few) == min(len(holding), 3)


def test_a_repo_s_files_go_by_their_last_commit(app, home):
    repo = make_repo(
        home / "r", {"old.py": "word", "edited.py": "word", "mid.py": "w"}, "2020-01-10T12:00"
    )
    commit(repo, {"mid.py": "word"}, "2022-06-15T12:00")
    write(repo, {"edited.py": "word again", "untracked.py": "word"})
    assert set(app.titles("word since:3d", repo)) == {"edited.py", "untracked.py"}
    assert set(app.titles("word until:2022-06-15", repo)) == {"old.py", "mid.py"}
    assert app.titles("word until:2022-06-14", repo) == ["old.py"]
    assert app.titles("word since:2021-01-01 until:2023-01-01", repo) == ["mid.py"]
    assert app.titles("since:2019-01-01", repo)[2:] == ["mid.py", "old.py"]


def test_a_folder_s_files_go_by_their_own_time(app, home):
    folder = write(home / "notes", {"old.md": "word", "new.md": "word"})
    assert len(app.titles("word since:1d", folder)) == 2
    os.utime(folder / "old.md", (0, time.time() - 10 * 86_400))
    assert app.titles("word since:1w", folder) == ["new.md"]
    assert app.titles("word until:1w", folder) == ["old.md"]
    assert app.titles("kind:doc", folder) == ["new.md", "old.md"]


@pytest.mark.parametrize(("strong", "weak"), [(20, 900), (900, 500)])
def test_a_filter_that_keeps_hundreds_of_files_still_finds_their_best(app, home, strong, weak):
    files = {f"out/{n}.md": "quince quince quince" for n in range(strong)}
    files |= {f"kept/{n}.md": "quince" + " and more" * (n + 1) for n in range(weak)}
    folder = write(home / "notes", files)
    for narrowing in ("in:kept", "-in:out"):
        titles = app.titles(f"quince {narrowing}", folder, limit=3)
        assert titles == ["kept/0.md", "kept/1.md", "kept/2.md"]
