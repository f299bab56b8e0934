"""What a page's text means: its front matter, sections and links, and edits to them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.memory.records import Edit
from pensieve.memory.text import markdown
from pensieve.memory.text.editing import edited, retitled
from pensieve.memory.text.front_matter import front_matter
from pensieve.memory.text.links import links_of, relinked
from pensieve.memory.text.markdown import outline
from pensieve.memory.text.sections import find_section, sections
from pensieve.memory.text.titles import key_of, title_problem
from pensieve.memory.text.undo import undo_of

_STARTS = ["", "", "", " ", "  ", "    ", "\t", "- ", "> ", "1. ", "  - "]
_RESTS = ["", "", "text", "# One", "## Two #", "### Three", "#### Four", "#tag", "```", "````"]
_RESTS += ["~~~", "``` py", "---", "[[A]]", "[[b|B]] `[[C]]`", "a [[A#x]] [[D.md]]", "\\[[E]]"]
lines = st.builds(str.__add__, st.sampled_from(_STARTS), st.sampled_from(_RESTS))
pages = st.lists(lines, min_size=4, max_size=25).map(lambda each: "\n".join(["Lead", *each]))
titles = (
    st.text("aA.md `*_-é!(", min_size=1, max_size=6)
    .map(str.strip)
    .filter(lambda t: not title_problem(t))
)


@pytest.mark.parametrize(
    ("content", "type", "tags", "sources"),
    [
        ("---\ntype: topic\ntags: [a, 'b, c']\n---\n", "topic", ("a", "b, c"), ()),
        ('\ufeff\r\n---\r\nType: "Runbook" # why\r\ntags: #a\r\n---', "runbook", ("#a",), ()),
        ("---\ntags:\n  - a\n\n  - b\nsources:\n- x.py\ntype:\n...\n", None, ("a", "b"), ("x.py",)),
        ("---\nsources: [[A, B]], [[C]]\n---\n", None, (), ("[[A, B]]", "[[C]]")),
        ('---\nsources: ["[[A]]", [[B]]]\n---\n', None, (), ("[[A]]", "[[B]]")),
        ("---\nextra:\n  type: nested\n---\n", None, (), ()),
        ("---\ntype: topic\n", None, (), ()),
        ("Text\n---\ntype: topic\n---\n", None, (), ()),
    ],
)
def test_front_matter(content, type, tags, sources):
    found = front_matter(content)
    assert (found.type, found.tags, found.sources) == (type, tags, sources)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("[[A]] [[ B |b]] [[C#c]] [[D.md]] [[E.MD#e|e]] [[F^1]] [[a]]", "A B C D E F"),
        ("---\nsources: [[[A]], [[B]]]\n---\n", "A B"),
        ("`[[A]]` ``x ` [[B]]`` \\[[C]] \\\\[[D]]", "D"),
        ("a ` b\n\n[[A]] ` c", "A"),
        ("- a ` b\n- [[A]] ` c", "A"),
        ("# a ` b\n[[A]] ` c", "A"),
        ("`a\n[[A]]`", ""),
        ("\\`[[A]]\\`", "A"),
        ("```\n[[A]]\n\n# x\n```\n[[B]]\n~~~\n[[C]]", "B"),
        ("text\n\n    [[A]]\n\n- item\n\n    [[B]]\n\t- [[C]]", "B C"),
        ("- item\n  ```\n  [[A]]\n[[B]]", "B"),
        ("| [[A\\|alias]] |", "A"),
        ("[[notes/A]] ![[B]] ![[cat.png]] [[https://x.example/y]]", "A B"),
        ("[[]] [[#here]] [[a\nb]] [[.hidden]] [[<b>]]", ""),
    ],
)
def test_links(content, expected):
    assert " ".join(links_of(content).values()) == expected


def test_sections_and_their_labels():
    page = "---\ntype: topic\n# not one\n---\n\n# Title\nLead\n### Early\n## A\n```\n# no\n```\n"
    page += "### B\n#### C\n## C#\n### B\n# Top\n"
    assert [each.label for each in sections(page)] == [
        *("", "Early", "A", "A › B", "C#", "C# › B", "Top")
    ]

    def text(name):
        found = find_section(page, name)
        return page[found.start : found.end]

    assert text("## a") == "## A\n```\n# no\n```\n### B\n#### C\n"
    assert text("C# > b") == "### B\n"
    assert text("Title") == "\n# Title\nLead\n"
    with pytest.raises(NotFoundError, match="Early; A; A › B"):
        text("Missing")
    with pytest.raises(InvalidRequestError, match="A › B; C# › B"):
        edited(page, Edit(section="B", append="x"))


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("a b", Edit("a", ""), " b"),
        ("a b", Edit("a", "c", "", ""), "c b"),
        ("## A\nx\n## B\nx", Edit("x", "y", "B"), "## A\nx\n## B\ny"),
        ("a\r\nb\r\n", Edit("a\nb", "c\nd"), "c\r\nd\r\n"),
        ("## A\n- x\n\n## B\n", Edit("", "", "A", "- y\n"), "## A\n- x\n- y\n\n## B\n"),
        ("## A\n### B\nx  \n## C", Edit(section="A", append="y"), "## A\n### B\nx  \n\ny\n## C"),
        ("## A\r\nx", Edit(section="A", append="y\nz"), "## A\r\nx\r\n\r\ny\r\nz\r\n"),
        ("x\n", Edit(append="## New"), "x\n\n## New\n"),
    ],
)
def test_edits(before, edit, after):
    assert edited(before, edit) == after


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (Edit("aa", "b"), "more than once"),
        (Edit("z", "b"), "not found"),
        (Edit("aaa"), "either"),
        (Edit("", "b"), "either"),
        (Edit("aaa", "b", "A", "c"), "either"),
        (Edit(section="A", append=" "), "either"),
        (Edit(section="B", append="x"), "no section 'B'. The page has: A"),
    ],
)
def test_edits_that_are_refused(edit, reason):
    with pytest.raises(InvalidRequestError, match=reason):
        edited("## A\naaa", edit)


def test_only_a_heading_that_is_the_title_follows_a_rename():
    assert retitled("# old\r\nold", "Old", "New") == "# New\r\nold"
    assert retitled("# Old times\n# Old", "Old", "New") == "# Old times\n# Old"


@given(pages)
def test_parsing_in_stretches_agrees_with_parsing_the_whole(page):
    tokens = MarkdownIt().disable(["lheading", "reference"]).parse(page)
    code = [range(*t.map) for t in tokens if t.type in ("fence", "code_block")]
    headings = [t.map[0] for t in tokens if t.type == "heading_open" and not t.level]
    found = outline(page)
    assert len(found.prose) == len(page)
    assert [page.count("\n", 0, each.start) for each in found.headings] == headings
    assert ["[[" in line for line in found.prose.split("\n")] == [
        "[[" in line and not any(number in each for each in code)
        for number, line in enumerate(page.split("\n"))
    ]


@pytest.mark.parametrize("unit", ["- " * 24 + "```\n", ">" * 45 + " a ```\nb\n", " # a\n\n", "- "])
def test_a_tangled_page_is_parsed_only_so_far_and_keeps_its_sections(monkeypatch, unit):
    monkeypatch.setattr(markdown, "_Allowance", lambda real=markdown._Allowance: real(200))
    parser, given = markdown._parser(), []
    parse = parser.parse
    monkeypatch.setattr(parser, "parse", lambda text, env: given.append(text) or parse(text, env))
    end = "x ```\n\n## End\n```\n# Code [[B]]\n```\n[[A]]\n"
    page = f"Lead\n\n{unit * (100_000 // len(unit))}{end}"
    assert sections(page)[-1].label == "End"
    assert sum(map(len, given)) < 10_000
    assert list(links_of(page)) == ["a"]


def test_fences_at_the_margin_spend_nothing_of_the_allowance():
    page = "```\n[[B]]\n```\n" * 10_000 + "- a\n  ```\n  [[C]]\n  ```\n[[A]]"
    assert list(links_of(page)) == ["a"]


@settings(max_examples=50)
@given(pages, st.sampled_from(["\r\n", "\r"]), st.sampled_from(["", "\ufeff"]))
def test_line_ends_and_a_byte_order_mark_change_nothing(page, line_end, mark):
    other = mark + page.replace("\n", line_end)
    assert links_of(other) == links_of(page)
    assert [each.label for each in sections(other)] == [each.label for each in sections(page)]


@settings(max_examples=50)
@given(pages, st.data())
def test_an_append_lands_in_its_section_and_removes_nothing(page, data):
    label = data.draw(st.sampled_from([each.label for each in sections(page)]))
    after = edited(page, Edit(section=label, append="MARK"))
    assert after.replace("MARK", "").split() == page.split()
    assert [each.label for each in sections(after)] == [each.label for each in sections(page)]
    found = find_section(after, label) if label else sections(after)[-1]
    assert after[found.start : found.end].split()[-1] == "MARK"


@settings(max_examples=50)
@given(pages, titles)
def test_a_rename_moves_the_links_to_one_title_and_no_others(page, new):
    renamed = relinked(page, "A", new)
    assert set(links_of(renamed)) == {key_of(new) if k == "a" else k for k in links_of(page)}
    if not new.lower().endswith(".md"):
        assert relinked(renamed, new, "A") == page


@given(st.text("ab\n", max_size=12), st.text("ab\n", max_size=12), st.sampled_from([2, 500]))
def test_an_undo_gives_the_text_before(before, after, rev):
    assert undo_of(before, after, rev).applied(after) == before
