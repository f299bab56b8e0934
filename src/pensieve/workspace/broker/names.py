"""Names that are safe in any language's code and on any file system, and text that is storable."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from pensieve.core.errors import InvalidRequestError
from pensieve.core.text import UNSTORABLE

LONGEST_NAME = 64
LONGEST_DESCRIPTION = 8_000
_LONGEST_IDENTIFIER = 120


def storable(text: object, most: int) -> str:
    if not isinstance(text, str):
        return ""
    return UNSTORABLE.sub("\ufffd", text if len(text) <= most else f"{text[: most - 1]}…")


def _words(text: str) -> list[str]:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text[:400]))
    return re.findall("[A-Za-z0-9]+", plain)


def service_name(given: str) -> str:
    """`Dog API`, `dog_api` and `DogApi` are all `dog-api`."""
    name = "-".join(_words(re.sub("(?<=[a-z])(?=[A-Z])", " ", given[:400]))).lower()
    if not name[:1].isalpha() or len(name) > LONGEST_NAME:
        raise InvalidRequestError(
            f"A tool needs a name such as dog-api: up to {LONGEST_NAME} letters from a to z, "
            "digits and hyphens, with a letter first."
        )
    return name


def name_key(name: str) -> str:
    """`dog-api` and `dogapi` would differ in an SDK only by case, so they are one name."""
    return "".join(_words(name)).lower()


def type_name(text: str) -> str:
    name = "".join(word[0].upper() + word[1:] for word in _words(text))[:_LONGEST_IDENTIFIER]
    return name if name[:1].isalpha() else f"Type{name}"


def method_name(text: str) -> str:
    """Camel case, or nothing if the text has no letter or digit that code could use."""
    words = [each.capitalize() if each.isupper() else each for each in _words(text)]
    name = "".join(word[0].upper() + word[1:] for word in words)[:_LONGEST_IDENTIFIER]
    if name[:1].isdigit():
        return f"call{name}"
    return re.sub("^[A-Z]+?(?=[A-Z][a-z])|^[A-Z]", lambda start: start[0].lower(), name)


class Namer:
    """Hands out names that differ by more than case: `pet`, `pet2`, `pet3`."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._counts: dict[str, int] = {}

    def is_free(self, name: str) -> bool:
        return name.lower() not in self._taken

    def take(self, wanted: str) -> str:
        name, folded = wanted, wanted.lower()
        while not self.is_free(name):
            self._counts[folded] = self._counts.get(folded, 1) + 1
            name = f"{wanted}{self._counts[folded]}"
        self._taken.add(name.lower())
        return name


def distinct_names(wanted: Sequence[tuple[str, str]], before: Mapping[str, str]) -> dict[str, str]:
    """Give each key its name. A newcomer never takes one that scripts already call."""
    namer, names = Namer(), {}
    for key, name in wanted:
        if (old := before.get(key, "")).startswith(name) and (old[len(name) :] or "0").isdigit():
            names[key] = namer.take(old)
    for is_first_choice in (True, False):
        for key, name in wanted:
            if key not in names and (namer.is_free(name) or not is_first_choice):
                names[key] = namer.take(name)
    return names
