"""What must hold of each parser that we wrote, whatever text it is given.

`test_parsers.py` tries these on seeded texts, and `python -m explore` for as long as you like.
"""

import json
import pickle
import re
import zlib
from collections.abc import Callable
from contextlib import nullcontext, suppress
from datetime import datetime
from functools import cache, partial
from importlib import import_module
from typing import NamedTuple

import msgspec
from vocabulary import ROOT, words_in

from pensieve.core.redaction.redactor import Redactor
from pensieve.memory.records import Edit
from pensieve.memory.text.checking import analysed
from pensieve.memory.text.editing import edited, retitled
from pensieve.memory.text.links import links_of, marks, relinked
from pensieve.memory.text.markdown import outline
from pensieve.memory.text.sections import find_section, sections
from pensieve.memory.text.titles import key_of, title_problem
from pensieve.search import query
from pensieve.sources.transcripts.record import gather
from pensieve.sources.transcripts.turns import Reading, decode_events, encode_events, turn_events
from pensieve.sources.transcripts.wording import searchable_text, speaker_of
from pensieve.threads.shell.writes import edits_by


class Target(NamedTuple):
    check: Callable
    """Takes a text, and what `setting` gave. It asserts."""
    read: Callable
    """Takes the same, and does only what the product would. Its time must be linear."""
    words: list
    seeds: list
    setting: Callable = nullcontext


def cut_in(text, length):
    """A place that looks random, and is the same whenever the text is."""
    return zlib.crc32(text.encode(errors="replace")) % (length + 1)


def as_stored(text):
    return text.encode(errors="replace").decode().replace("\0", "")


NOW = datetime(2026, 10, 14, 15, 30)


def read_query(text, _=None):
    text = text[: query.MOST_QUERY_CHARS]
    return query.parse(text, NOW), query.without_kinds(text), query.people_named(text)


def check_query(text, _):
    parsed, plain = query.parse(text, NOW), query.parse(text, NOW, plain=True)
    msgspec.json.encode([parsed, plain])
    assert all(each in parsed.text or each.strip() in parsed.text for each in parsed.phrases)
    assert all(each.strip() for each in (*parsed.phrases, *parsed.excluded))
    assert plain.phrases == plain.excluded == ()
    assert (plain.filters, plain.since, plain.until) == (parsed.filters, parsed.since, parsed.until)
    rest, kinds = query.without_kinds(text)
    assert kinds == [each for each in parsed.filters if each.name == "kind"]
    assert query.parse(rest, NOW).wanted("ext") == parsed.wanted("ext") or "\x1b" in rest
    if not re.search(r'["“”:\x1b-]', text):
        assert parsed == query.Query(text.encode(errors="replace").decode().strip())


def read_page(text, _=None):
    return analysed(text := as_stored(text)), sections(text), retitled(text, "A", "B")


def check_page(text, _):
    page = as_stored(text)
    msgspec.json.encode(read_page(page))
    assert len(outline(page).prose) == len(page)
    for mark in marks(page):
        assert page[mark.start : mark.end] == mark.title
        assert not title_problem(mark.title)
    links, found = links_of(page), sections(page)
    assert [each.start for each in found] == sorted(each.start for each in found)
    assert max(each.end for each in found) == len(page)
    for section in found[1:4]:
        assert section.start < section.end
        assert find_section(page, section.label).label == section.label
    for old in list(links)[:2]:
        moved = {"zebra" if each == old else each for each in links}
        assert set(links_of(relinked(page, old, "Zebra"))) == moved
        assert relinked(page, "Zebra", old) == page or "zebra" in map(key_of, links)
    if "\r" not in page:
        other = page.replace("\n", "\r\n")
        assert links_of(other) == links
        assert [each.label for each in sections(other)] == [each.label for each in found]
    label = found[cut_in(page, len(found) - 1)].label
    if page.strip() and "MARK" not in page:
        after = edited(page, Edit(section=label, append="MARK"))
        assert after.replace("MARK", "").split() == page.split()


# Put together here, so that no scanner takes this file for a leak.
_RANDOM = "x7Kq2Lm9Zt4Vb8Nc3Rw6Hy1Pd5Gf0Js2Ua7E"
_PLANTS = [
    *(f" {start}{_RANDOM} " for start in ("ghp_", "sk-", "xoxb-")),
    f"\nAPI_TOKEN={_RANDOM}\n",
    f'\npassword = "{_RANDOM}"\n',
    f" postgres://app:{_RANDOM}@db ",
    f"\nAuthorization: Bearer {_RANDOM}\n",
    f"\n-----BEGIN PRIVATE KEY-----\nMIIE{_RANDOM}\n",
]


def read_secrets(text, _=None):
    return Redactor().text(text), Redactor().lines(json.dumps({"text": text}).encode())


def check_redaction(text, _):
    redactor, text = Redactor(), text.encode(errors="replace").decode()
    once = redactor.text(text)
    assert redactor.text(once) == once
    assert once.count("\n") == text.count("\n")
    at = cut_in(text, len(text))
    planted = text[:at] + _PLANTS[at % len(_PLANTS)] + text[at:]
    if _RANDOM[-14:] not in text:
        assert _RANDOM[-14:] not in redactor.text(planted)
        for record in ({"text": planted}, {"lines": planted.split("\n")}, {text: [1, planted]}):
            line = redactor.lines(json.dumps(record, ensure_ascii=bool(at % 2)).encode())
            assert _RANDOM[-14:] not in str(json.loads(line))
    # The quick pass over a line's bytes misses nothing that the value itself would lose.
    line = json.dumps({"text": text}, ensure_ascii=bool(at % 2)).encode()
    assert json.loads(redactor.lines(line)) == redactor.value({"text": text})
    lines = text.encode().split(b"\n")
    assert redactor.lines(b"\n".join(lines)) == b"\n".join(map(redactor.lines, lines))


def read_command(text, _=None):
    known = {"/repo/fix.py": "open('a.py', 'w').write('x')", "/repo/a.sh": text}
    return list(edits_by(as_stored(text), "/repo", len(text) % 2, "", known))


def check_command(text, _):
    msgspec.msgpack.encode(edits := read_command(as_stored(text)))
    assert all(each.path.startswith("/") and each.path.isprintable() for each in edits)


_FOLDERS = {"claude-code": "claude-code", "codex": "codex", "gemini-cli": "gemini"}
_FOLDERS |= {"qwen-code": "qwen", "pi": "pi"}
_NEXT = "\x1e"
_CHANGE = re.compile(r"(\d{1,5})([=+:]?)(.*)", re.DOTALL)


def _leaves(value, path=()):
    inner = value.items() if isinstance(value, dict) else ()
    for step, each in enumerate(value) if isinstance(value, list) else inner:
        yield (*path, step), each
        yield from _leaves(each, (*path, step))


@cache
def _places(agent):
    """Each field of what the real client recorded, once for each sort of record."""
    found = {}
    for file in sorted((ROOT / "tests/fixtures/agents" / _FOLDERS[agent]).rglob("*.jsonl")):
        lines = file.read_bytes().splitlines()
        for at, line in enumerate(lines):
            leaves = list(_leaves(json.loads(line)))
            sort = tuple(v for k, v in leaves if k[-1] in ("type", "name", "role", "toolName"))
            for path, value in leaves:
                if len(path) < 7 and len(line) < 6000:
                    found.setdefault((str(sort), path), (str(file), lines, at, path, value))
    return list(found.values())


def _transcript(agent, text):
    """Each piece of the text is a line as it is, or a change to a recorded one among its
    neighbours: the field's number, and then `=JSON`, `+more text` or `:other text`."""
    file, made = _places(agent)[0][0], []
    for piece in as_stored(text).split(_NEXT):
        if not (change := _CHANGE.fullmatch(piece)):
            made += piece.encode().split(b"\n")
            continue
        file, lines, at, path, old = _places(agent)[int(change[1]) % len(_places(agent))]
        new = f"{old}{change[3]}" if change[2] == "+" else change[3]
        with suppress(ValueError, RecursionError):
            new = json.loads(new) if change[2] == "=" else new
        record = holder = json.loads(lines[at])
        for step in path[:-1]:
            holder = holder[step]
        holder[path[-1]] = new
        made += [*lines[: not made], *lines[max(at - 3, 1) : at], json.dumps(record).encode()]
        made += lines[at + 1 : at + 4]
    return file, made


def read_transcript(agent, text, _=None):
    file, lines = _transcript(agent, text)
    turns, parts = (reading := Reading(agent, file, {})).read(lines)
    facts = gather(turn_events(parts), reading.head.marked)
    return reading.head, turns, parts, facts, [searchable_text(each.events) for each in parts]


def check_transcript(agent, text, _):
    head, turns, parts, *_ = whole = read_transcript(agent, text)
    msgspec.json.encode(whole)
    events = [event for part in parts for event in part.events]
    assert decode_events(encode_events(events)) == events
    assert all(speaker_of(event) and 0 <= event.time < 2**33 for event in events)
    assert [each.number for each in turns] == list(range(1, head.turns + 1))
    file, lines = _transcript(agent, text)
    cut, reading = cut_in(text, len(lines)), Reading(agent, file, {})
    first_turns, first_parts = reading.read(lines[:cut])
    later_turns, later_parts = (reading := pickle.loads(pickle.dumps(reading))).read(lines[cut:])
    joined = {part.number: part for part in (*first_parts, *later_parts)}.values()
    assert (reading.head, first_turns + later_turns) == (head, turns)
    assert list(turn_events(joined)) == list(turn_events(parts))


JSON_WORDS = [*'{ } [ ] , : " null true -1 0.5 1e999 NaN \\ud800 \\u0000'.split(), "9" * 30]


def _of_agent(agent, *modules):
    formats = [f"sources/transcripts/formats/{each}*.py" for each in modules]
    words = words_in(*formats, "sources/transcripts/shell.py")
    wordy = ("text", "content", "command", "cmd", "input", "output", "arguments", "stdout")
    seeds = [
        f"{number}+" if path[-1] in wordy else f"{number}={json.dumps(value)[:80]}"
        for number, (*_, path, value) in enumerate(_places(agent))
    ]
    checking, reading = partial(check_transcript, agent), partial(read_transcript, agent)
    return Target(checking, reading, [*words, *JSON_WORDS, _NEXT, "git commit -qm "], seeds)


QUERY_WORDS = [
    *'kind: ext: in: by: person: project: since: until: " “ ” - , * . \\ / ( [ 3d 9999y'.split(),
    *("code", "page", "cart", "today", "0001-01-01", "9999-12-31", "\x1b[31m", "\x1b["),
]
QUERIES = ['retry "rate limit" -draft ext:py,md', 'in:"a b" -kind:docs person:sam since:3d']
_PAGES = [
    "---\ntype: topic\ntags: [a, 'b']\nsources: [[A]], [[B]] # c\n---\n# A\nSee [[A|it]].\n",
    "## One\n![[a.png]] `[[B]]` [[x/B.md#c]]\n### Two ##\n```\n# [[C]]\n```\n> - ## [[D]]\n",
    "| a | [[A\\|b]] |\n\n    [[B]]\n\n1. x\n   ~~~\n   [[C]]\n   ~~~\n",
]
_SECRETS = [
    *("export DB_PASSWORD=hunter22", 'api_key: "9f8e7d6c5b4a3210"', "mysql -u a -pswordfish b"),
    *("curl -u admin:swordfish https://a:p4ss@h/?key=a1B2c3D4e5F6g7H8", "--token a1B2c3D4e5F6g7"),
    f"-----BEGIN RSA PRIVATE KEY-----\n{'aB3/' * 16}\n-----END RSA PRIVATE KEY-----",
]
_COMMANDS = [
    "cd src && cat > a.py <<'EOF'\nx = $y\nEOF\nA=b; echo -e \"$A\\n\" | tee -a b.py",
    "(cd a; printf '%s\\n' x y) > c; sed -i -E 's/a(b)/\\1&/g; 2a x' d; bash a.sh; python fix.py",
    "python3 - <<E\ns = open('a').read().replace('x','y')\nfor n in 'a',: open(n,'w').write(s)\nE",
    "node -e 'const p = \"a\"; fs.writeFileSync(p, `x`)'; perl -pi -e 's/\\Qa\\E/$1/' b",
    "git apply <<E\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\nE",
    "apply_patch <<E\n*** Begin Patch\n*** Update File: a\n*** Move to: b\n+x\n*** End Patch\nE",
]


def _stored(name):
    """Those that need an index or a database take seconds to import."""
    return getattr(import_module("stored_parsers"), name)


TARGETS = {
    "query": lambda: Target(check_query, read_query, QUERY_WORDS, QUERIES),
    "search": partial(_stored, "SEARCH"),
    "wiki": lambda: Target(
        check_page,
        read_page,
        [*"[[ ]] [[A]] ` ``` ~~~ # | \\ > - 1. ! ^ / .md --- : , ›".split(), "\n# ", "    ", "\r"],
        _PAGES,
    ),
    "filters": partial(_stored, "FILTERS"),
    "redaction": lambda: Target(
        check_redaction,
        read_secrets,
        [*words_in("core/redaction/*.py"), "a1B2c3D4e5F6g7H8", "hunter22", "[REDACTED:token]"],
        _SECRETS,
    ),
    "shell": lambda: Target(check_command, read_command, words_in("threads/shell/*.py"), _COMMANDS),
    "claude-code": partial(_of_agent, "claude-code", "claude"),
    "codex": partial(_of_agent, "codex", "codex"),
    "gemini": partial(_of_agent, "gemini-cli", "gemini"),
    "qwen": partial(_of_agent, "qwen-code", "qwen", "gemini_parts", "gemini_tools"),
    "pi": partial(_of_agent, "pi", "pi"),
}
