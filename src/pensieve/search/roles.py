"""Tells source code from the files around it, which mention the same words more often."""

import re
from enum import IntEnum

from pensieve.search.items import COLLECTED_KINDS, Item


class Role(IntEnum):
    SOURCE = 0
    TEST = 1
    EXAMPLE = 2
    DOC = 3
    DATA = 4
    BORROWED = 5
    """Vendored, generated or kept only for compatibility."""


_TEST_FOLDER = re.compile(
    r"tests?|specs?|__tests__|__mocks__|__snapshots__|testdata|test[_-]\w+|fixtures|e2e"
    r"|[\w.-]+[._-][tT]ests?|\w*Tests?|testscripts|t"
)
_TEST_FILE = re.compile(
    r"(?:test[_-].+|tests?|conftest|.+[._-](?:tests?|spec|unittest)|.+(?:Tests?|Spec))\.\w+"
)
_EXAMPLE = re.compile(
    r"(?:^|/)_?(?:examples?|samples?|demos?|bench|benches|benchmarks?|tutorials?)/|\.stories\.",
    re.I,
)
_DOC = re.compile(r"(?:^|/)(?:docs?|documentation|docs_src|website)/", re.I)
_BORROWED = re.compile(
    r"(?:^|/)(?:_?vendor(?:ed)?|third[_-]?party|deps|dist|generated|__generated__|legacy|_?compat"
    r"|deprecated)/|[._](?:generated|gen|pb|pb2|pb2_grpc|g|designer)\.\w+$|\.d\.[cm]?ts$|\.pyi$"
    r"|(?:\.lock|-lock\.\w+|\.sum)$",
    re.I,
)
# In Java and its kin, com/example/ is a package name and no example.
_PACKAGE_ROOT = re.compile(r"(?<=/)(?:java|kotlin|scala)/.*/")
_DATA_LANGUAGES = frozenset(
    {"", "json", "yaml", "toml", "xml", "ini", "csv", "gettext", "html", "css", "svg", "diff"}
)

MENTIONED_BY = {
    Role.TEST: frozenset({"test", "tests", "tested", "spec", "specs", "fixture", "fixtures"}),
    Role.EXAMPLE: frozenset({"example", "examples", "sample", "demo", "benchmark", "benchmarks"}),
    Role.DOC: frozenset({"doc", "docs", "documentation", "documented", "readme", "guide", "manual",
                         "tutorial", "changelog", "notes"}),
    Role.DATA: frozenset({"yaml", "yml", "toml", "html", "css", "csv", "stylesheet"}),
    Role.BORROWED: frozenset({"vendor", "vendored", "generated", "legacy", "compat", "lockfile"}),
}  # fmt: skip

_SOUGHT = {
    role: re.compile(
        rf"(?:(?:find|show|where are|the|unit|integration) )*(?:{noun})s? "
        r"(?:for|of|on|about|that) .*"
        rf"|(?:\S+ ){{1,5}}(?:{last_word})\??",
        re.IGNORECASE,
    )
    for role, noun, last_word in (
        (Role.TEST, "test", "tests|tested"),
        (Role.DOC, "doc|documentation|guide", "docs|documentation|documented"),
        (Role.EXAMPLE, "example", "examples?"),
    )
}


def sought_role(query: str) -> Role | None:
    return next((role for role, pattern in _SOUGHT.items() if pattern.fullmatch(query)), None)


def role_of(item: Item) -> Role:
    if item.kind in COLLECTED_KINDS:
        return Role.DOC
    if item.kind == "table":
        return Role.DATA
    *folders, name = item.path.split("/")
    if _TEST_FILE.fullmatch(name) or any(map(_TEST_FOLDER.fullmatch, folders)):
        return Role.TEST
    if _BORROWED.search(item.path):
        return Role.BORROWED
    path = _PACKAGE_ROOT.sub("", item.path)
    if item.kind == "doc" or _DOC.search(path):
        return Role.DOC
    if _EXAMPLE.search(path):
        return Role.EXAMPLE
    if item.kind in ("code", "other") and item.language in _DATA_LANGUAGES:
        return Role.DATA
    return Role.SOURCE
