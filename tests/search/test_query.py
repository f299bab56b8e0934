from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensieve import InvalidRequestError
from pensieve.search.query import Filter, Query, parse

NOW = datetime(2026, 10, 15, 12, 30)


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ('"rate limit" retries', Query("rate limit retries", ("rate limit",))),
        ("“rate limit”", Query("rate limit", ("rate limit",))),
        ('plan -draft -"old notes"', Query("plan", excluded=("draft", "old notes"))),
        ("KIND:Docs", Query(filters=(Filter("kind", "doc"),))),
        ("ext:.TS,*.tsx", Query(filters=(Filter("ext", "ts"), Filter("ext", "tsx")))),
        ('-in:"my docs" a', Query("a", filters=(Filter("in", "my docs", negated=True),))),
        ("person:sam", Query("sam", filters=(Filter("kind", "person"),))),
        ("by:sam project:shop", Query(filters=(Filter("by", "sam"), Filter("project", "shop")))),
    ],
)
def test_syntax(raw, expected):
    assert parse(raw, NOW) == expected


@pytest.mark.parametrize(
    "raw",
    [
        "git push --force-with-lease",
        "index -1 is out of range",
        'print("a b", end="")',
        "std::in::x http://host:80/a?in:b",
        "a - b",
        'it is 5" wide',
        'File "a.py", line 3\n  run "it" -now',
        "kind: code",
    ],
)
def test_pasted_text_is_text(raw):
    assert parse(raw, NOW) == Query(raw)


@pytest.mark.parametrize(
    ("raw", "since", "until"),
    [
        ("since:12h", datetime(2026, 10, 15, 0, 30), None),
        ("since:2W", datetime(2026, 10, 1, 12, 30), None),
        ("since:today", datetime(2026, 10, 15), None),
        ("until:yesterday", None, datetime(2026, 10, 15)),
        ("since:2026-10-01 until:2026/10/1", datetime(2026, 10, 1), datetime(2026, 10, 2)),
    ],
)
def test_times(raw, since, until):
    query = parse(raw, NOW)
    assert (query.since, query.until) == (since and since.timestamp(), until and until.timestamp())


@pytest.mark.parametrize(
    "raw", ["kind:banana", "since:01/02/2026", "until:2026-02-30", "since:soon"]
)
def test_a_filter_that_makes_no_sense_is_text_with_a_note(raw):
    query = parse(raw, NOW)
    assert query.text == raw
    assert query.notes[0].startswith(f"{raw} was searched as text")


def test_a_query_has_a_limit():
    with pytest.raises(InvalidRequestError, match="20,000"):
        parse("a" * 20_001, NOW)


@given(
    st.lists(st.sampled_from(['"', "-", " ", "a", "b", "\n", ":", "in:", "since:", "\udc80"])).map(
        "".join
    )
)
def test_anything_parses_and_the_plain_reading_has_no_phrases(raw):
    assert parse(raw, NOW).text.encode() is not None
    plain = parse(raw, NOW, plain=True)
    assert plain.phrases == plain.excluded == ()
