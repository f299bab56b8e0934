"""An enrolment's credential. It spells its identity, so a collector knows that while offline."""

import re
import secrets

PREFIX = "pensieve_enrolment_"
_CREDENTIAL = re.compile(rf"{PREFIX}[0-9a-f]{{64}}_((?:[0-9a-f]{{2}})+)")


def new_credential(identity: str) -> str:
    return f"{PREFIX}{secrets.token_hex(32)}_{identity.encode().hex()}"


def identity_in(credential: str) -> str | None:
    """None for any other kind of credential. The sink goes by its own table, not by this."""
    match = _CREDENTIAL.fullmatch(credential)
    return bytes.fromhex(match[1]).decode(errors="replace") if match else None
