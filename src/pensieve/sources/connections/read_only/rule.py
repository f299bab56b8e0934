"""Which tools only read, and which can read private messages. In doubt, a tool writes."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from pensieve.mcp_client.records import Tool
from pensieve.sources.connections.read_only import verbs

_READS = verbs.PLAIN_READS | verbs.NOUN_READS
_ANY_WRITE = verbs.WRITES | verbs.NOUN_WRITES
_NAME = re.compile(r"[A-Za-z0-9_.:/ -]{1,128}")
_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# One noun, which is spelt as two verbs.
_COMPOUND = re.compile(r"\b(?:pull|merge) request(?=s?\b)")
_OPENING_VERB = re.compile(
    r"\W{0,9}(?:(?:use )?this (?:tool )?(?:to )?|permanently )?([a-z]+) (?!of\b)", re.IGNORECASE
)
_COINED_VERB = re.compile(r"\w{3,}(?:ize|ify)")
_BURIED_WRITE = re.compile(
    "(?:create|delete|update|remove|replace|write|insert|upsert|modify|execute|destroy|purge)(?!d)"
)


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def is_read_only(tool: Tool, named_reads: Collection[str] = ()) -> bool:
    """`named_reads` are those of the recipe that this very server was recognised for.

    They outweigh `destructiveHint`, which some servers put on every POST and some libraries set
    by default. Nothing outweighs `readOnlyHint: false`.
    """
    if tool.read_only_hint is False:
        return False
    if tool.name in named_reads:
        return True
    return not (tool.destructive_hint or _says_it_writes(tool.description)) and name_reads(
        tool.name
    )


def name_reads(name: str) -> bool:
    # Letters of other scripts could spell a write verb that no list would match.
    if not _NAME.fullmatch(name):
        return False
    parts = _COMPOUND.sub("proposal", " ".join(words(name))).split()
    at = next((index for index, word in enumerate(parts) if word in _READS), None)
    if at is None or any(map(_always_writes, parts)) or _joins_an_action(parts):
        return False
    before, verb, after = parts[:at], parts[at], parts[at + 1 :]
    if any(map(_acts_as_prefix, before)) or verbs.PARTICLES.intersection(after[:1]):
        return False
    if verbs.DESTINATIONS.intersection(parts) or (
        verb in ("read", "show", "view") and verbs.SEEN.intersection(parts)
    ):
        return False
    if verbs.KEYS.intersection(after[-1:]) or (verb == "show" and verbs.POPS_UP & {*after}):
        return False
    if verb in verbs.PLAIN_READS:
        return verb != "fetch" or verbs.GIT_FETCH.isdisjoint([*before[-1:], *after[-1:]])
    return _is_used_as_verb(before, verb, after)


def is_private(name: str) -> bool:
    """Whether a tool can read direct messages or private channels, going by its name."""
    parts = words(name)
    return any(word in verbs.PRIVATE for word in parts) or any(
        first in ("direct", "group") and second.startswith(("message", "chat"))
        for first, second in pairwise(parts)
    )


def _says_it_writes(description: str) -> bool:
    """`readMessages` reads on one server, and on another it "Marks messages as read"."""
    opening = _OPENING_VERB.match(description)
    return bool(opening and opening[1].lower().removesuffix("s") in verbs.CONFESSIONS)


def _always_writes(word: str) -> bool:
    if word in verbs.WRITES or _COINED_VERB.fullmatch(word) or _BURIED_WRITE.search(word):
        return True
    if word in _ANY_WRITE or word in _READS:
        return False
    return any(
        (head in verbs.GLUED_BEFORE | _READS and tail in _ANY_WRITE)
        or (head in _ANY_WRITE and tail in verbs.GLUED_AFTER)
        for head, tail in ((word[:cut], word[cut:]) for cut in range(2, len(word)))
    )


def _acts_as_prefix(word: str) -> bool:
    """Before the read verb, `post` and `sends` make a noun of it. `posts` does not."""
    if word in verbs.NOUN_WRITES or word in verbs.PARTICLES:
        return True
    return _inflects(word, verbs.WRITES, "s", "es", "ed", "ing")


def _joins_an_action(parts: Sequence[str]) -> bool:
    """What follows `and` is taken for a second verb, unless it plainly is not one that writes."""
    for index, (joiner, word) in enumerate(pairwise(parts)):
        if joiner not in verbs.JOINERS or word in _READS:
            continue
        if joiner == "with":
            if word in verbs.NOUN_WRITES:
                return True
        elif parts[max(index - 1, 0)] in _READS or not (
            word in ("private", "public")
            or (_is_plural(word) and not _inflects(word, verbs.WRITES, "s", "es"))
        ):
            return True
    return False


def _is_used_as_verb(before: Sequence[str], verb: str, after: Sequence[str]) -> bool:
    if verb == "query" and (not after or verbs.LANGUAGES.intersection([*before, after[-1]])):
        return False
    # `list_tag_items` may tag a list's items. No one would say that of `read_` or `show_`.
    if verb not in ("read", "show") and verbs.NOUN_WRITES.intersection(after[:1]):
        return False
    if after:
        last = after[-1]
        is_noun = last not in verbs.NOUN_WRITES or after[-2:-1] == ["by"]
        return is_noun and not _inflects(last, verbs.WRITES, "ed", "ing")
    if verb == "read":
        # `message_read` marks one.
        return not before or not before[-1].startswith(verbs.MARKED_AS_READ)
    return not before or verb in ("search", "lookup", "show") or _is_plural(before[-1])


def _is_plural(word: str) -> bool:
    return word.endswith("s") and not word.endswith("ss")


def _inflects(word: str, bases: Collection[str], *endings: str) -> bool:
    stems = (word.removesuffix(ending) for ending in endings if word.endswith(ending))
    return any(
        stem in bases or f"{stem}e" in bases or (stem[-2:-1] == stem[-1:] and stem[:-1] in bases)
        for stem in stems
    )
