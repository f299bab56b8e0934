"""Checks and hashes passwords, with Argon2id."""

import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from pensieve.app.accounts.rules import name_key
from pensieve.core.errors import InvalidRequestError, TooManyRequestsError

if TYPE_CHECKING:
    from argon2 import PasswordHasher

SHORTEST, LONGEST = 12, 1000
_AT_ONCE = 4
"""Each hash takes 64 MB, which a crowd of strangers must not multiply."""
_WAIT_SECONDS = 10


def check_new_password(password: str, name: str) -> None:
    if not SHORTEST <= len(password) <= LONGEST:
        raise InvalidRequestError(f"A password is {SHORTEST} to {LONGEST:,} characters.")
    if len(set(password)) < 5 or name_key(password) == name_key(name):
        raise InvalidRequestError("That password is too easy to guess. Try a few unrelated words.")


class Passwords:
    def __init__(self) -> None:
        self._turns = threading.BoundedSemaphore(_AT_ONCE)

    def hash(self, password: str) -> str:
        with self._hasher() as hasher:
            return hasher.hash(_bytes(password))

    def matches(self, hashed: str | None, password: str) -> bool:
        """With no hash it takes as long, so that the time does not tell who has an account."""
        from argon2.exceptions import VerifyMismatchError

        if hashed is None:
            self.hash(password)
            return False
        try:
            with self._hasher() as hasher:
                return hasher.verify(hashed, _bytes(password))
        except VerifyMismatchError:
            return False

    @contextmanager
    def _hasher(self) -> Iterator["PasswordHasher"]:
        from argon2 import PasswordHasher

        if not self._turns.acquire(timeout=_WAIT_SECONDS):
            raise TooManyRequestsError("Too many people are signing in. Try again in a moment.")
        try:
            yield PasswordHasher()
        finally:
            self._turns.release()


def _bytes(password: str) -> bytes:
    # Keyboards differ in how they send an accent.
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")
