"""Checks arguments against a method's schema, in bounded time whatever the two of them hold."""

import json
import math
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import Any

import re2
from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match
from jsonschema.validators import extend

from pensieve.core.errors import InvalidRequestError, TooLargeError
from pensieve.workspace.broker.offers.shapes import PREFIX
from pensieve.workspace.services import Json

DEEPEST = 64
CHECK_SECONDS = 5
_SHOWN = 3

Errors = Iterator[ValidationError]
Keyword = Callable[[Any, Any, Any, Json], Errors | None]


@dataclass(slots=True)
class _Check:
    types: Mapping[str, Json]
    deadline: float
    entered: set[tuple[str, int]] = field(default_factory=set)


# jsonschema hands its keywords nothing of the caller's.
_check: ContextVar[_Check] = ContextVar("check")


def check(arguments: object, schema: Json, types: Mapping[str, Json]) -> None:
    _check_values(arguments)
    token = _check.set(_Check(types, time.thread_time() + CHECK_SECONDS))
    try:
        errors = list(islice(_Validator(schema).iter_errors(arguments), _SHOWN))
    except RecursionError:
        raise TooLargeError("The arguments or their schema are nested too deeply.") from None
    finally:
        _check.reset(token)
    if errors:
        raise InvalidRequestError(f"{'; '.join(dict.fromkeys(map(_said, errors)))}.")


def _check_values(arguments: object) -> None:
    level = [arguments]
    for _ in range(DEEPEST + 1):
        if any(type(each) is float and not math.isfinite(each) for each in level):
            raise InvalidRequestError("A number is too large to be sent.")
        level = [
            inner
            for each in level
            if isinstance(each, dict | list)
            for inner in (each.values() if isinstance(each, dict) else each)
        ]
    if level:
        raise TooLargeError(f"Arguments may be nested at most {DEEPEST} levels deep.")


def _said(found: ValidationError) -> str:
    """The value is left out: it may be long, or a secret, and the caller has it."""
    error = best_match([found]) or found
    if error.context:
        kinds = [each for each in error.context if each.validator != "type" or each.path]
        error = kinds[0] if kinds else error
    words = error.message.replace(repr(error.instance), "the value", 1)
    if error.validator in ("required", "additionalProperties"):
        words = error.message
    elif error.context:
        allowed = dict.fromkeys(str(each.validator_value) for each in error.context)
        words = f"the value is not of type {' or '.join(allowed)}"
    where = ".".join(str(step)[:60] for step in error.absolute_path) or "params"
    return f"{where}: {words if len(words) < 400 else words[:400] + '…'}"


@lru_cache(maxsize=128)
def _compiled(pattern: str) -> Any:
    """RE2 takes linear time. None is a pattern that it cannot run, which the service will check."""
    options = re2.Options()
    options.log_errors, options.max_mem = False, 1 << 20
    try:
        return re2.compile(re.sub(r"\\u([0-9A-Fa-f]{4})", r"\\x{\1}", pattern), options)
    except re2.error:
        return None


def _matches(pattern: str, text: str) -> bool | None:
    _mind_the_time()
    if (compiled := _compiled(pattern)) is None:
        return None
    if compiled.programsize * len(text) > 500_000_000:
        raise TooLargeError("A text is too long to be checked against its pattern.")
    return compiled.search(text) is not None


def _pattern(_: Any, pattern: str, value: object, __: Json) -> Errors:
    if isinstance(value, str) and _matches(pattern, value) is False:
        yield ValidationError(f"the value does not match {pattern!r}")


def _pattern_properties(validator: Any, patterns: Json, value: object, _: Json) -> Errors:
    for name, each in value.items() if isinstance(value, dict) else ():
        for pattern, schema in patterns.items():
            if _matches(pattern, name):
                yield from validator.descend(each, schema, path=name)


def _additional(validator: Any, rest: Json | bool, value: object, schema: Json) -> Errors:
    known, patterns = schema.get("properties", {}), schema.get("patternProperties", ())
    for name, each in value.items() if isinstance(value, dict) else ():
        if name in known or any(_matches(pattern, name) is not False for pattern in patterns):
            continue
        if rest is False:
            takes = ", ".join(islice(known, 40)) or "none"
            yield ValidationError(f"{name[:60]!r} is not expected (it takes {takes})")
            return
        yield from validator.descend(each, rest, path=name)


def _reference(validator: Any, pointer: str, value: object, _: Json) -> Errors:
    """A parent that lists its children, which extend it, leads back here with the same value."""
    state, visit = _check.get(), (pointer, id(value))
    if visit not in state.entered:
        state.entered.add(visit)
        errors = validator.descend(value, state.types[pointer.removeprefix(PREFIX)])
        first = list(islice(errors, _SHOWN))
        state.entered.remove(visit)
        yield from first


def _unique(_: Any, __: bool, value: object, ___: Json) -> Errors:
    if isinstance(value, list) and len({json.dumps(e, sort_keys=True) for e in value}) < len(value):
        yield ValidationError("the list has an item twice")


def _multiple(_: Any, step: float, value: object, __: Json) -> Errors:
    """In decimal, since 19.99 is no multiple of 0.01 in binary."""
    if type(value) in (int, float):
        times = Decimal(str(value)) / Decimal(str(step))
        if times != times.to_integral_value():
            yield ValidationError(f"the value is not a multiple of {step}")


def _mind_the_time() -> None:
    if time.thread_time() > _check.get().deadline:
        raise TooLargeError(f"The arguments could not be checked within {CHECK_SECONDS} seconds.")


def _timed(keyword: Keyword) -> Keyword:
    def run(validator: Any, setting: Any, value: Any, schema: Json) -> Errors | None:
        _mind_the_time()
        return keyword(validator, setting, value, schema)

    return run


_KEYWORDS: dict[str, Any] = {
    **Draft202012Validator.VALIDATORS,
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional,
    "$ref": _reference,
    "uniqueItems": _unique,
    "multipleOf": _multiple,
    # Real documents list alternatives that overlap, and mean that a discriminator decides.
    "oneOf": Draft202012Validator.VALIDATORS["anyOf"],
}
_Validator = extend(  # type: ignore[no-untyped-call]
    Draft202012Validator, {name: _timed(each) for name, each in _KEYWORDS.items()}
)
