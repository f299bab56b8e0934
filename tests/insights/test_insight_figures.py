"""The charts' arithmetic, against answers worked out by hand."""

import time
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensieve.app.insights.asking import period_of
from pensieve.core.errors import InvalidRequestError
from pensieve.insights import drift, treemap
from pensieve.insights.activity import Committed, Saved, Worked, activity
from pensieve.insights.periods import EARLIEST, Bar, Period, last_days
from pensieve.insights.spending import Spent, spending
from pensieve.insights.themes import themes
from pensieve.people.answers import Gap, Holder
from pensieve.sources.transcripts.record import Tokens

day = date.fromisoformat
WEEK = Period(day("2026-03-02"), day("2026-03-08"))


def at(moment):
    return datetime.fromisoformat(moment).timestamp()


@pytest.fixture
def new_york(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
        time.tzset()
        yield
    time.tzset()


def test_days_are_local_even_when_the_clocks_change(new_york):
    period = Period(day("2026-03-07"), day("2026-03-09"))
    in_utc = ["03-07T04:59", "03-08T04:59", "03-08T05:00", "03-09T03:59", "03-09T04:00"]
    times = [datetime.fromisoformat(f"2026-{e}").replace(tzinfo=UTC).timestamp() for e in in_utc]
    counted = activity(period, [Committed(each, True, "/r", ()) for each in times], [], [])
    assert [bar.your_commits for bar in counted.bars] == [1, 2, 1]


@given(st.dates(day("1990-01-01"), day("2030-01-01")), st.integers(1, 6000))
def test_bars_cover_each_day_once_and_are_few(last, days):
    period = last_days(days, last)
    bars = period.bars
    assert (bars[0].first, bars[-1].last) == (period.first, last)
    assert [bar.first for bar in bars[1:]] == [bar.last + timedelta(1) for bar in bars[:-1]]
    assert len(bars) <= 122
    assert period.bar_at(period.span[1] - 1) == len(bars) - 1


def test_weeks_start_on_monday_and_months_on_the_first():
    assert last_days(100, day("2026-03-04")).bars[-1] == Bar(day("2026-03-02"), day("2026-03-04"))
    assert last_days(999, day("2026-03-04")).bars[-2] == Bar(day("2026-02-01"), day("2026-02-28"))


def test_a_session_or_file_counts_in_each_bar_but_once_in_all():
    monday, tuesday = at("2026-03-02T09:00"), at("2026-03-03T23:59")
    commits = [
        Committed(monday, True, "/shop", ("a", "b")),
        Committed(monday, False, "/blog", ("a",)),
        Committed(tuesday, False, "/shop", ("a",)),
        Committed(at("2026-03-09T00:00"), True, "/shop", ("late",)),
    ]
    turns = [Worked(monday, "codex", "1"), Worked(tuesday, "codex", "1"), Worked(monday, "pi", "1")]
    counted = activity(WEEK, commits, turns, [Saved(tuesday, "/notes", "a")])
    total, (first, second, *rest) = counted.total, counted.bars
    assert (total.your_commits, total.other_commits, total.files) == (1, 2, 4)
    assert total.sessions == first.sessions == {"codex": 1, "pi": 1}
    assert (first.files, second.files, second.sessions) == (3, 2, {"codex": 1})
    assert [bar.files for bar in rest] == [0] * 5


def test_all_time_starts_with_the_data_and_skips_times_that_are_missing():
    always = Period(EARLIEST, day("2026-03-08"))
    commits = [Committed(each, True, "/r", ()) for each in (0, at("2026-01-05T12:00"))]
    total = activity(always, commits, [], []).total
    assert (total.first, total.your_commits) == (day("2026-01-05"), 1)
    assert len(activity(always, [], [], []).bars) == 7


@pytest.mark.parametrize(
    "asked",
    [
        *[(-1, None, None), (10**9, None, None), (7, "3d", None), (None, "soon", None)],
        *[(None, "2026-03-02", "2026-03-01"), (None, "9999-01-01", None)],
    ],
)
def test_a_bad_period_is_refused(asked):
    with pytest.raises(InvalidRequestError):
        period_of(*asked)


def test_a_period_has_both_its_ends_and_stops_today():
    assert period_of(None, "2026-03-02", "2026-03-08") == period_of(7, None, "2026-03-08") == WEEK
    assert period_of(1, None, "2999-01-01") == Period(date.today(), date.today())
    assert period_of(None, "9999y", None) == period_of(0, None, None)


def test_each_split_of_the_tokens_adds_up_and_the_cache_stays_apart():
    big, small, cached = Tokens(100, 20, 0, 5), Tokens(1, 2, 0, 0), Tokens(0, 0, 9000, 0)
    days = [
        Spent(day("2026-03-02"), "/a/shop", "shop", {"codex": big}, {"m1": big}),
        Spent(day("2026-03-03"), "/b/shop", "shop", {"pi": cached}, {"m1": cached}),
        Spent(day("2026-03-03"), "/a/shop", "shop", {"codex": small}, {"m2": small}),
        Spent(day("2026-03-04"), "/a/shop", "shop", {"qwen": Tokens()}, {"m3": Tokens()}),
        Spent(day("2026-03-09"), "/a/shop", "shop", {"codex": big}, {"m1": big}),
    ]
    spent = spending(WEEK, days, {"codex": 4, "qwen": 1, "gemini": 2})
    assert spent.total == Tokens(101, 22, 9000, 5)
    assert [each.id for each in spent.agents + spent.models] == ["codex", "pi", "m1", "m2"]
    assert [each.total for each in spent.projects] == [Tokens(101, 22, 0, 5), cached]
    assert spent.models[0].bars == {day("2026-03-02"): big, day("2026-03-03"): cached}
    assert spent.silent == {"gemini": 2, "qwen": 1}


def test_themes_are_shared_phrases_and_never_chores():
    titles = [
        "Fix webhook retries for BILL-212",
        "fix(vat): round VAT per line",
        "Add a test of the webhook retry",
        "Fix typo in shop",
        "Update the shop to 1.2.3",
        "Add jitter to webhook retries (BILL-212)",
        "Show VAT on invoices",
        "Revert 1a2b3c4d5e [REDACTED:token]",
        "Revert 1a2b3c4d5e [REDACTED:token]",
    ]
    found = [(each.label, each.titles) for each in themes(titles, place="shop")]
    assert found == [("webhook retries", [0, 2, 5]), ("VAT", [1, 6])]


def test_a_prefix_on_every_commit_is_no_theme():
    titles = [f"acme: {topic}" for topic in ("ledger", "mail", "queue", "cart") * 6]
    assert {each.label for each in themes(titles)} == {"ledger", "mail", "queue", "cart"}


@given(st.lists(st.text("ab 修复.-é'\n", max_size=12), max_size=30))
def test_no_title_is_under_two_themes(titles):
    found = themes(titles)
    numbers = [number for each in found for number in each.titles]
    assert len(numbers) == len(set(numbers))
    assert all(len(each.titles) > 1 and each.label.strip() for each in found)


def area(path, lines, inactive=0.0, ask="Ann", repo="/r"):
    holder = Holder("1", ask, "", False, True, None, 0, 0)
    place = (repo, path, repo if path == "." else f"{repo}/{path}")
    return Gap(*place, 1, lines, [], inactive, 1, [holder], inactive > 0.5)


def test_the_treemap_weighs_by_lines_and_skips_lone_folders():
    areas = [
        area(".", 10),
        area("src/main/ledger", 100, 0.9, "Bo"),
        area("src/main/api", 300, 0.1),
        area("src-old", 50, 1.0, "Cy"),
        area("empty", 0),
        area(".", 7, repo="/r2"),
    ]
    inside = treemap.areas_in(areas, "/r")
    assert [each.area for each in inside] == ["src/main/ledger", "src-old", "src/main/api", "."]
    source, old, own = treemap.tiles(inside, "/r")
    assert (source.name, source.path, source.lines) == ("src/main", "/r/src/main", 400)
    assert (source.inactive_share, source.gaps, source.ask) == (0.3, 1, ["Bo"])
    assert [(each.name, each.gaps) for each in source.parts] == [("api", 0), ("ledger", 1)]
    assert (old.parts, own.name, own.path) == ([], "other files", None)
    repos = treemap.tiles(treemap.areas_in(areas, None), None)
    assert [(each.name, each.lines) for each in repos] == [("r", 460), ("r2", 7)]


def test_the_smallest_tiles_are_drawn_as_one_and_no_line_is_lost():
    areas = treemap.areas_in([area(f"p{n}", n, n % 2) for n in range(1, 101)], "/r")
    tiles = treemap.tiles(areas, "/r")
    assert (len(tiles), tiles[-1].name) == (treemap.MOST_TILES, "61 smaller")
    assert (sum(each.lines for each in tiles), sum(each.gaps for each in tiles)) == (5050, 50)


def test_small_changes_add_up_to_a_drift():
    facts = [f"commit {n}" for n in range(60)]
    version = drift.version_of(facts[:30], 1000)
    assert (drift.made_at(version), "commit" in version) == (1000, False)
    drifted = [drift.has_drifted(version, facts[n : n + 30]) for n in (0, 1, 9, 10)]
    assert drifted == [False, False, False, True]
    assert drift.is_about_something_else(version, facts[25:55])
    assert not drift.is_about_something_else(version, facts[10:40])
