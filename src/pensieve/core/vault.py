"""Encrypts the credentials in the database and signs URLs, with one key that replicas share."""

import hmac
import os
from base64 import urlsafe_b64encode
from functools import cached_property
from pathlib import Path

from sqlalchemy import Engine, select

from pensieve.core.database import upsert, writing
from pensieve.core.errors import InvalidRequestError, PensieveError
from pensieve.core.paths import DataFolder, write_private
from pensieve.core.schema.shared import server_facts

KEY_VARIABLE = "PENSIEVE_SECRET_KEY"
_SHORTEST_KEY = 32
KEY_CHECK = "secret_key_check"


class Vault:
    def __init__(self, data: DataFolder, database: Engine, key: str | None = None) -> None:
        """Without `key`, one is kept in the data folder."""
        if key is not None and len(key) < _SHORTEST_KEY:
            raise InvalidRequestError(
                f"{KEY_VARIABLE} needs at least {_SHORTEST_KEY} characters. "
                "`openssl rand -hex 32` makes one."
            )
        self._file, self._database, self._given = Path(data.secret_key), database, key

    @cached_property
    def _key(self) -> bytes:
        # The write lock also keeps two first callers from making a key each.
        with writing(self._database) as connection:
            if not (self._given or self._file.exists()):
                write_private(str(self._file), os.urandom(32).hex())
            key = (self._given or self._file.read_text().strip()).encode()
            check = hmac.digest(key, KEY_CHECK.encode(), "sha256").hex()
            first = upsert(connection, server_facts).values(name=KEY_CHECK, value=check)
            connection.execute(first.on_conflict_do_nothing())
            known = select(server_facts.c.value).where(server_facts.c.name == KEY_CHECK)
            if connection.scalar(known) != check:
                raise PensieveError(
                    f"This database was set up with another secret key. Set {KEY_VARIABLE} to it, "
                    f"or restore {self._file.name} from the data folder that first used it."
                )
        return key

    def check(self) -> None:
        """Fail now if the key is not the database's. Call this outside any transaction."""
        _ = self._key

    def seal(self, secret: bytes) -> str:
        from cryptography.fernet import Fernet

        return Fernet(urlsafe_b64encode(self._derived("seal"))).encrypt(secret).decode()

    def unseal(self, sealed: str) -> bytes:
        from cryptography.fernet import Fernet

        return Fernet(urlsafe_b64encode(self._derived("seal"))).decrypt(sealed)

    def sign(self, purpose: str, message: str) -> str:
        key = self._derived(f"sign {purpose}")
        return hmac.digest(key, message.encode(errors="replace"), "sha256").hex()

    def is_signed(self, purpose: str, message: str, signature: str) -> bool:
        expected = self.sign(purpose, message).encode()
        return hmac.compare_digest(expected, signature.encode(errors="replace"))

    def _derived(self, purpose: str) -> bytes:
        return hmac.digest(self._key, purpose.encode(), "sha256")
