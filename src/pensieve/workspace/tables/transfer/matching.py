"""Which field each of a sheet's columns goes into."""

import re
from collections.abc import Sequence
from typing import get_args

from pensieve.core.errors import InvalidRequestError
from pensieve.workspace.tables.shapes import FieldType
from pensieve.workspace.tables.transfer.options import Kinds, OpenQuestionError
from pensieve.workspace.tables.values import Field, listed, shown


def _plain(name: str) -> str:
    return "_".join(re.findall(r"[^\s!-/:-@\[-`{-~]+", name.casefold()))


def names_of(headings: Sequence[str]) -> list[str]:
    """A name of its own for every column, even one whose heading is missing or there twice."""
    return _distinct([each[:190] or f"Column {at}" for at, each in enumerate(headings, 1)], " ")


def keys_for(names: Sequence[str]) -> list[str]:
    keys = [n if re.fullmatch(r"[a-z]\w*", n) else _plain(n)[:190] or "column" for n in names]
    return _distinct(keys, "_")


def _distinct(names: Sequence[str], joint: str) -> list[str]:
    taken: dict[str, None] = {}
    for name in names:
        tries = (f"{name}{joint}{count}" for count in range(2, len(names) + 2))
        taken[next(t for t in tries if t not in taken) if name in taken else name] = None
    return list(taken)


def declared_kinds(given: Sequence[str], names: Sequence[str]) -> Kinds:
    known = dict(zip(keys_for(names), names, strict=True)) | {each: each for each in names}
    allowed: Kinds = {each: each for each in get_args(FieldType)}
    allowed["skip"] = "skip"
    kinds: Kinds = {}
    for each in given:
        heading, _, kind = each.rpartition("=")
        if heading not in known or kind not in allowed:
            raise InvalidRequestError(
                f"{shown(each)} is not HEADING=TYPE. The headings are {listed(names)}, and the "
                f"types are {', '.join(allowed)}."
            )
        kinds[known[heading]] = allowed[kind]
    return kinds


def fields_named(names: Sequence[str], fields: Sequence[Field]) -> dict[str, Field]:
    """By label and then by key, exactly and then whatever the case and punctuation."""
    found: dict[str, Field] = {}
    for fold, attribute in ((str, "label"), (str, "key"), (_plain, "label"), (_plain, "key")):
        free = [each for each in fields if each not in found.values()]
        spelt = [fold(getattr(each, attribute)) for each in free]
        known = {s: each for s, each in zip(spelt, free, strict=True) if s and spelt.count(s) == 1}
        for name in names:
            if name not in found and fold(name) in known:
                found[name] = known.pop(fold(name))
    return found


def no_such_fields(names: Sequence[str], fields: Sequence[Field]) -> OpenQuestionError:
    known = listed(each.label for each in fields)
    return OpenQuestionError(f"The table has no field for {listed(names)}. It has {known}.", "type")
