"""Turns a filter into a function of a block. Empty cells give plain true or false, never null."""

import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pensieve.core.errors import InvalidRequestError
from pensieve.workspace.tables import shapes
from pensieve.workspace.tables.query.blocks import Block, Need
from pensieve.workspace.tables.query.columns import EMPTY, Codes, Mask, codes, folded
from pensieve.workspace.tables.query.substrings import Searchable
from pensieve.workspace.tables.stored import Stored
from pensieve.workspace.tables.values import BadValueError, Field, checked, shown

MOST_CONDITIONS = 100
MOST_DEPTH = 16
MOST_LISTED = 10_000

_OPPOSITES = {"ne": "eq", "notIn": "in", "notContains": "contains", "isNotEmpty": "isEmpty"}
_COMPARISONS = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}
_NEEDLES = {"contains": b"%b", "startsWith": b"\0%b", "endsWith": b"%b\0"}
_FOR_ALL = ("eq", "ne", "in", "notIn", "isEmpty", "isNotEmpty")
_FURTHER = {"text": (*_NEEDLES, "notContains"), "boolean": ()}


class Test(NamedTuple):
    narrow: Callable[[Block, Mask], Mask]
    """Returns those of the given records that match."""
    is_costly: bool = False


class Filter:
    def __init__(self, table: Stored, where: shapes.Filter | None) -> None:
        self.needs: list[Need] = []
        self._table, self._conditions = table, 0
        self._test = self._compile(where, 1) if where else _all([])

    def matching(self, block: Block, among: Mask | None = None) -> Mask:
        return self._test.narrow(block, np.ones(len(block.ids), bool) if among is None else among)

    def _compile(self, node: shapes.Filter, depth: int) -> Test:
        if isinstance(node, shapes.Condition):
            self._count()
            field = self._table.field(node.field)
            try:
                return self._condition(field, node.op, node.value)
            except BadValueError as error:
                raise InvalidRequestError(f"where, field {shown(field.key)}: {error}") from None
        if depth > MOST_DEPTH:
            raise InvalidRequestError(f"A filter may be nested {MOST_DEPTH} deep.")
        if isinstance(node, shapes.NoneOf):
            return _not(self._compile(node.not_, depth + 1))
        if not (inner := node.and_ if isinstance(node, shapes.AllOf) else node.or_):
            self._count()
        tests = [self._compile(each, depth + 1) for each in inner]
        return _all(tests) if isinstance(node, shapes.AllOf) else _not(_all([*map(_not, tests)]))

    def _count(self) -> None:
        self._conditions += 1
        if self._conditions > MOST_CONDITIONS:
            raise InvalidRequestError(f"A filter may have {MOST_CONDITIONS} conditions.")

    def _condition(self, field: Field, op: str, value: object) -> Test:
        if op not in (ops := (*_FOR_ALL, *_FURTHER.get(field.type, _COMPARISONS))):
            raise BadValueError(f"A {field.type} field takes {', '.join(ops)}, but not {op}.")
        if op in _OPPOSITES:
            return _not(self._condition(field, _OPPOSITES[op], value))
        if op in _NEEDLES:
            if not isinstance(value, str):
                raise BadValueError(f"{op} needs a string as its value.")
            if not checked(field, value):
                return self._condition(field, "isNotEmpty", None)
            needle, text = _NEEDLES[op] % folded(value), self._need(Need(field, Searchable))
            return Test(lambda block, among: block.column(text).holding(needle, among), True)
        wanted = codes(field, [checked(field, each) for each in _operands(op, value)])
        need = self._need(Need(field, codes))
        test = _compared(op, wanted[0]) if op in _COMPARISONS else _is_among(np.unique(wanted))
        return Test(lambda block, among: test(block.column(need)) & among)

    def _need(self, need: Need) -> Need:
        self.needs.append(need)
        return need


def _operands(op: str, value: object) -> Sequence[object]:
    if op == "isEmpty":
        if value is not None and value is not True:
            raise BadValueError("isEmpty and isNotEmpty take no value.")
        return [None]
    if op != "in":
        return [value]
    if not isinstance(value, list) or len(value) > MOST_LISTED:
        raise BadValueError(f"in and notIn need a list of up to {MOST_LISTED:,} values.")
    return value


def _compared(op: str, bound: int) -> Callable[[Codes], Mask]:
    if bound == EMPTY:
        raise BadValueError(f"{op} needs a value.")
    return lambda column: _COMPARISONS[op](column, bound) & (column != EMPTY)


def _is_among(wanted: Codes) -> Callable[[Codes], Mask]:
    if len(wanted) <= 16:
        return lambda column: (column == wanted[:, None]).any(axis=0)
    return lambda column: wanted.take(wanted.searchsorted(column), mode="clip") == column


def _not(test: Test) -> Test:
    return Test(lambda block, among: among & ~test.narrow(block, among), test.is_costly)


def _all(tests: list[Test]) -> Test:
    cheapest_first = sorted(tests, key=lambda each: each.is_costly)

    def narrow(block: Block, among: Mask) -> Mask:
        for test in cheapest_first:
            among = test.narrow(block, among)
        return among

    return Test(narrow, any(each.is_costly for each in tests))
