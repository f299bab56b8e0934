"""Guesses what someone does from the files that they change."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from pensieve.sources.files.filetypes import file_type

_FEWEST_COMMITS, _LEAST_SHARE = 3, 0.4
_TESTS, _DOCS, _FRONTEND = "Test engineer", "Documentation writer", "Frontend developer"
_INFRASTRUCTURE, _DATA, _MOBILE = "Infrastructure engineer", "Data engineer", "Mobile developer"
_BY_PATH = {
    _TESTS: r"(^|/)(tests?|specs?|__tests__|e2e)/|(^|/)test_|[._-](test|spec)\.\w+$",
    _INFRASTRUCTURE: r"(^|/)(\.github/workflows|\.circleci|k8s|kubernetes|helm|ansible|terraform"
    r"|deploy|monitoring|runbooks)/|\.gitlab-ci|docker-compose",
    _MOBILE: r"(^|/)(ios|android)/",
    _DATA: r"\.ipynb$|(^|/)(dags|dbt|notebooks)/",
    _FRONTEND: r"\.[jt]sx$",
    "Translator": r"\.(po|xliff|xlf)$",
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _BY_PATH.items()}
_BY_LANGUAGE = {
    **dict.fromkeys(("terraform", "docker", "nix"), _INFRASTRUCTURE),
    **dict.fromkeys(("html", "css", "vue", "svelte"), _FRONTEND),
    **dict.fromkeys(("json", "yaml", "toml", "xml", "ini", "diff", "make", "cmake", ""), ""),
    "sql": _DATA,
    "dart": _MOBILE,
    "javascript": "JavaScript developer",
    "typescript": "TypeScript developer",
    "php": "PHP developer",
}


def role_for(path: str) -> str:
    """Whose work a file usually is. Nothing, for one that anybody changes."""
    for role, pattern in _PATTERNS.items():
        if pattern.search(path):
            return role
    kind = file_type(path)
    if kind.kind == "doc":
        return _DOCS
    return _BY_LANGUAGE.get(kind.language, f"{kind.language.title()} developer")


def inferred_role(
    commits: Iterable[Sequence[str]], role_of: Callable[[str], str] = role_for
) -> str:
    """Each commit has one vote, so a sweep through the whole repo decides nothing."""
    votes: Counter[str] = Counter()
    for paths in commits:
        roles = Counter(filter(None, map(role_of, paths)))
        # Tests and docs that come with a change of code are part of that change.
        main = [role for role, _ in roles.most_common() if role not in (_TESTS, _DOCS)]
        votes.update((main or sorted(roles, reverse=True))[:1])
    if votes.total() < _FEWEST_COMMITS:
        return ""
    ((role, count),) = votes.most_common(1)
    return role if count >= _LEAST_SHARE * votes.total() else "Developer"
