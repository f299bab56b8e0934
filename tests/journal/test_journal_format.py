"""The form of entries and of the snapshot."""

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pensieve.memory.journal.entries import Entry, body_of, rewritten, source_of, with_entry
from pensieve.memory.journal.snapshot import Material, snapshot

PIECES = [
    *("\n", "\n", "\r", "\r\n", "\u2028", "\x85", "\x0b", "\x00", " ", "    ", "\t", "> "),
    *("# ", "## ", "### ", "##", "```", "~~~", "<!--", "<script>", "---", "===", "-", "\\", "é"),
    *("**Lessons**", "context", "10:00 shop (abcdefgh)", "Source: pi session b, part c"),
    *("- ", "1. ", "</pensieve>"),
]  # fmt: skip
REPLIES = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
SECTIONS = {"Context", "Decisions", "Lessons", "Follow-ups"}


def entry(name, reply):
    return Entry("Journal 2026-03-02", name, body_of(reply), source_of(f"pi/{name}", "p"))


@given(REPLIES, REPLIES)
def test_a_reply_stays_within_its_entry(first, second):
    page = with_entry(with_entry("", entry("a", first)), entry("b", second))
    tokens = MarkdownIt().parse(page.partition("\n---\n")[2])
    headings = [tokens[at + 1].content for at, t in enumerate(tokens) if t.type == "heading_open"]
    assert [each for each in headings if each not in SECTIONS] == ["Journal 2026-03-02", "a", "b"]
    for gone, kept in (("pi/a", entry("b", second)), ("pi/b", entry("a", first))):
        left = rewritten(page, lambda subject, text, gone=gone: text * (subject != gone))
        assert left.rstrip() == with_entry("", kept).rstrip()


def test_the_snapshot_has_this_projects_entries_then_the_newest_then_headings():
    def page(*entries):
        return "".join(f"## {time} {name} (abcdefgh)\n\n{body}\n\n" for time, name, body in entries)

    today = page(("08:00", "shop", "b"), ("11:00", "x", "big " * 1500), ("09:00", "x", "d"))
    yesterday = page(("23:00", "x", "e"), ("07:00", "shop", "c"))
    today += page(("08:00", "shop", "a"))
    journals = {"Journal 2026-03-02": today, "Journal 2026-03-01": yesterday}
    scratchpad = "- [x] done\n  - [ ] inner\n" + "- [ ] twenty letters\n" * 200
    text = snapshot(Material("The guide.", scratchpad, journals), "shop")
    assert [line[2:] for line in text.splitlines() if len(line) == 3] == [*"abcde"]
    assert text.endswith("section)`:\n> Journal 2026-03-02 › 11:00 x (abcdefgh)")
    items = text.partition("Scratchpad:\n")[2].partition("\n\n")[0]
    assert items.startswith(">   - [ ] inner\n")
    assert 1950 < len(items.rpartition("\n")[0]) <= 2000
    assert items.endswith("(114 more on the page)")
