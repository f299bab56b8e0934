"""Sign-ins that the user has begun. Each waits for the browser on a thread of its own."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from pensieve.core.errors import NotFoundError, PensieveError
from pensieve.mcp_client.records import OAuth, Server, ServerError

log = logging.getLogger(__name__)

_SECONDS, _CANCELLING_SECONDS = 600, 5


@dataclass(frozen=True, slots=True)
class SignIn:
    name: str
    state: Literal["starting", "waiting", "connected", "failed"]
    link: str | None = None
    """What to open in a browser on this machine, while it is waiting."""
    error: str | None = None


class _Attempt:
    def __init__(self, name: str) -> None:
        self.now = SignIn(name, "starting")
        self.is_cancelled: Future[None] = Future()

    @property
    def is_over(self) -> bool:
        return self.now.state in ("connected", "failed")


class SignIns:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._attempts: dict[str, _Attempt] = {}

    def begin(
        self, name: str, server: Server, oauth: OAuth, on_granted: Callable[[OAuth], None]
    ) -> SignIn:
        """Return once there is a link, or raise why there is none."""
        # Registered apps share one port, so the last sign-in must let go of it first.
        self.cancel(None if oauth.app else name)
        with self._changed:
            attempt = self._attempts[name] = _Attempt(name)
            work = (attempt, server, oauth, on_granted)
            threading.Thread(None, self._run, f"sign in to {name}", work, daemon=True).start()
            self._changed.wait_for(lambda: attempt.now.state != "starting")
        if attempt.now.error:
            raise ServerError("sign_in", attempt.now.error)
        return attempt.now

    def state(self, name: str, wait: float = 0) -> SignIn:
        with self._changed:
            if not (attempt := self._attempts.get(name)):
                raise NotFoundError(f"No sign-in to {name[:70]!r} has been started.")
            self._changed.wait_for(lambda: attempt.is_over, wait)
            return attempt.now

    def cancel(self, name: str | None = None) -> None:
        with self._changed:
            attempts = [each for its, each in self._attempts.items() if name in (None, its)]
        # Outside the lock, since this waits for a thread that may be about to take it.
        for each in attempts:
            with suppress(InvalidStateError):
                each.is_cancelled.set_result(None)
        with self._changed:
            self._changed.wait_for(lambda: all(e.is_over for e in attempts), _CANCELLING_SECONDS)

    def _run(
        self, attempt: _Attempt, server: Server, oauth: OAuth, on_granted: Callable[[OAuth], None]
    ) -> None:
        name = attempt.now.name

        def tell(now: SignIn) -> None:
            with self._changed:
                attempt.now = now
                self._changed.notify_all()

        try:
            from pensieve.mcp_client.oauth import sign_in

            app = sign_in(
                *(server, oauth, lambda link: tell(SignIn(name, "waiting", link))),
                seconds=_SECONDS,
                cancel=attempt.is_cancelled,
            )
            on_granted(replace(oauth, app=app))
        except CancelledError:
            tell(SignIn(name, "failed", error="The sign-in was cancelled."))
        except Exception as error:
            is_expected = isinstance(error, PensieveError)
            if not is_expected:
                # No traceback, which may quote a token.
                log.error("Signing in to %r failed with %s.", name, type(error).__name__)
            said = str(error) if is_expected else f"The sign-in failed ({type(error).__name__})."
            tell(SignIn(name, "failed", error=said))
        else:
            tell(SignIn(name, "connected"))
