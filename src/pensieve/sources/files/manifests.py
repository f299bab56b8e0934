"""The names of a project's dependencies, from its manifests."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable
from functools import partial

_REQUIREMENT = re.compile(r"^[A-Za-z0-9][\w.-]*", re.MULTILINE)


def _matches(pattern: str, text: str) -> Iterable[str]:
    return re.findall(pattern, text, re.MULTILINE)


def _json_keys(key: str, text: str) -> Iterable[str]:
    return list(json.loads(text).get(key, {}))


def _pyproject(text: str) -> Iterable[str]:
    data = tomllib.loads(text)
    yield from _REQUIREMENT.findall("\n".join(data.get("project", {}).get("dependencies", [])))
    yield from data.get("tool", {}).get("poetry", {}).get("dependencies", {})


def _cargo(text: str) -> Iterable[str]:
    data = tomllib.loads(text)
    return [*data.get("dependencies", {}), *data.get("workspace", {}).get("dependencies", {})]


_gradle = partial(_matches, r"""^[ \t]*(?:implementation|api)[ (]+["']([\w.-]+:[\w.-]+)""")

MANIFESTS: dict[str, Callable[[str], Iterable[str]]] = {
    "pyproject.toml": _pyproject,
    "requirements.txt": _REQUIREMENT.findall,
    "package.json": partial(_json_keys, "dependencies"),
    "composer.json": partial(_json_keys, "require"),
    "Cargo.toml": _cargo,
    "go.mod": partial(_matches, r"^(?:require |\t)(\S+) v\S+$"),
    "Gemfile": partial(_matches, r"""^[ \t]*gem ["']([^"'\n]+)"""),
    "pom.xml": partial(_matches, r"<dependency>\s*<groupId>[^<]*</groupId>\s*<artifactId>([^<]+)"),
    "build.gradle": _gradle,
    "build.gradle.kts": _gradle,
}


def dependencies(name: str, text: str) -> list[str]:
    """Return what one manifest requires. One that cannot be parsed requires nothing."""
    try:
        return [str(each) for each in MANIFESTS[name](text)]
    except (ValueError, AttributeError, TypeError, RecursionError):
        return []
