import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensieve.search.chunks import passages
from pensieve.search.definitions import find_definitions
from pensieve.search.terms import symbol, terms


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("parseHTTPRequests", "pars http request parsehttprequest"),
        ("__get_user__", "get user getus"),
        ("userIDs", "user id userid"),
        ("sha256", "sha 256 sha256"),
        ("a.b-c", "a b c"),
        ("Café ＡＰＩ", "cafe api"),
        ("ПРИВЕТ_мир", "привет мир приветмир"),
        ("连接池size", "连接 接池 连 接 池 size"),
        ("“quoted”—text", "quot text"),
        ("3f9a1c0e7b2d4a6f8e1c3b5d", "3f9a1c0e7b2d4a6f8e1c3b5d"),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected


def test_a_symbol_has_no_style():
    assert len({symbol(name) for name in ("get_user", "GetUser", "get-user", "$getUser")}) == 1


@given(st.text(), st.text())
def test_terms_do_not_depend_on_their_neighbours(first, second):
    assert terms(f"{first} {second}").split() == terms(first).split() + terms(second).split()


PIECES = st.sampled_from(["\n", "\n\n", " ", "word", "def name():", "x" * 90, "语", "# note"])


@given(st.lists(PIECES, max_size=300).map("".join), st.integers(200, 600))
def test_passages_add_up_to_the_text_with_true_lines_and_definitions(text, most):
    definitions = find_definitions(text, "python")
    cut = list(passages(text, definitions, most))
    assert "".join(each.text[: each.length] for each in cut) == text
    assert all(0 < each.length <= most for each in cut)
    assert all(each.line == text.count("\n", 0, each.position) + 1 for each in cut)
    offsets = [each.position + found.offset for each in cut for found in each.definitions]
    assert offsets == [found.offset for found in definitions]


def test_a_comment_stays_with_its_definition():
    text = "x = 1\n" * 60 + "\n# Explains it.\n@decorated\ndef second():\n    pass\n"
    _, second = passages(text, find_definitions(text, "python"), 1000)
    assert second.text.startswith("# Explains it.")
