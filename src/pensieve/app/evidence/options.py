"""How a server is asked to keep evidence."""

from collections.abc import Callable
from typing import NamedTuple

from pensieve.core.errors import InvalidRequestError

_LONGEST_DAYS = 36_500


class EvidenceOptions(NamedTuple):
    store: str | None = None
    """None is the setting, or else `evidence/store` in the data folder."""
    seed: str | None = None
    least_days: int | None = None
    most_days: int | None = None
    """These two bound the retention that a record may ask for."""


def evidence_options(variable: Callable[[str], str | None]) -> EvidenceOptions:
    def given(name: str) -> str | None:
        return (variable(f"PENSIEVE_EVIDENCE_{name}") or "").strip() or None

    def days(name: str) -> int | None:
        if (text := given(name)) and not (text.isdecimal() and 0 < int(text[:9]) <= _LONGEST_DAYS):
            raise InvalidRequestError(
                f"PENSIEVE_EVIDENCE_{name} takes a number of days from 1 to {_LONGEST_DAYS:,}."
            )
        return int(text) if text else None

    return EvidenceOptions(given("STORE"), given("SEED"), days("LEAST_DAYS"), days("MOST_DAYS"))
