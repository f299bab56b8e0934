"""What a run is called."""

import os
import time

from pensieve.core.errors import InvalidRequestError
from pensieve.evidence.collect.masking import Masking
from pensieve.evidence.collect.profile import Profile
from pensieve.evidence.reserved import NOT_FOR_COLLECTORS

RUN, ATTEMPT = "PENSIEVE_EVIDENCE_RUN", "PENSIEVE_EVIDENCE_ATTEMPT"
"""`wrap` sets these for its command."""
_MOST_CHARACTERS = 300


def new_run() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(4).hex()}"


def checked_run(run: str, profile: Profile) -> str:
    if not (run.strip() and run.isprintable() and len(run) <= _MOST_CHARACTERS):
        raise InvalidRequestError(f"A run's id is 1 to {_MOST_CHARACTERS} printable characters.")
    if Masking((*profile.rules, *profile.prohibited_rules)).text(run) != run:
        raise InvalidRequestError("A run's id is never masked, and this one looks like a secret.")
    if reserved := NOT_FOR_COLLECTORS.fullmatch(run):
        raise InvalidRequestError(
            f"Ids of `{reserved[1]}-` and 16 or more hex digits are Pensieve's own. Choose another."
        )
    return run
