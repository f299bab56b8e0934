"""A spool, as its writers see it. A hook imports this, so the rest is imported on first use."""

import os

from pensieve.core.lock import Lock
from pensieve.core.paths import DataFolder, make_folder
from pensieve.evidence.collect.inbox import FAILED, FULL, PROHIBITED, Inbox, key_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from pensieve.evidence.collect.profile import Profile

_VARIABLES = "PENSIEVE_EVIDENCE_"
URL, PROFILE = f"{_VARIABLES}URL", f"{_VARIABLES}PROFILE"
SIDECAR = "sidecar"


class Spool:
    """There is one for each sink and profile that was named, so no event goes to another's sink."""

    def __init__(
        self,
        data: DataFolder,
        profile: str | None = None,
        sink: str | None = None,
        environ: "Mapping[str, str] | None" = None,
    ) -> None:
        self.data, self.named_profile, self.named_sink = data, profile, sink
        self.environ = {
            name: value for name, value in os.environ.items() if not name.startswith(_VARIABLES)
        } | {
            name: value
            for name, value in (environ or {}).items()
            if name.startswith(_VARIABLES) and name not in (URL, PROFILE)
        }
        self.root = os.path.join(data.path, "evidence", "spool")
        self.has_sidecar = os.path.isdir(os.path.join(self.root, "inbox", SIDECAR))
        name = key_of(f"{profile}\n{sink}") if profile or sink else "default"
        name = SIDECAR if self.has_sidecar else name
        self.inbox = Inbox(os.path.join(self.root, "inbox", name))
        self.folder = os.path.join(self.root, "outbox", name)
        self.courier_card = os.path.join(self.folder, "courier.pid")

    @classmethod
    def find(
        cls,
        data: DataFolder,
        profile: str | None = None,
        sink: str | None = None,
        environ: "Mapping[str, str]" = os.environ,
    ) -> "Spool":
        """`environ` is where Pensieve's own variables are looked up."""
        profile = profile or environ.get(PROFILE, "").strip()
        sink = (sink or environ.get(URL, "")).strip().rstrip("/")
        path = os.path.abspath(os.path.expanduser(profile)) if profile else None
        return cls(data, path, sink or None, environ)

    def take_over(self, writers: DataFolder) -> None:
        """Become the sidecar of another data folder. Its writers then start no courier."""
        # First, since the inbox is what tells the agent's container that it may start.
        self.profile()
        self.inbox = Inbox(os.path.join(Spool(writers).root, "inbox", SIDECAR))
        make_folder(self.inbox.folder)

    def profile_path(self) -> str | None:
        usual = os.path.join(self.data.path, "evidence", "capture.toml")
        return self.named_profile or (usual if os.path.lexists(usual) else None)

    def profile(self) -> "Profile":
        from pensieve.evidence.collect.profile import load_profile

        return load_profile(self.profile_path())

    def append(
        self,
        collector: str,
        run: str,
        kind: str,
        data: "dict[str, Any]",
        facts: "dict[str, Any] | None" = None,
        payload: bytes | None = None,
        *,
        stream: str | None = None,
        masked_by: "Sequence[str] | None" = None,
    ) -> bool:
        """Mask an event and put it on disk. If that fails, or this is killed, a gap is declared.

        `stream` tells apart the attempts of one run that are under way at once. `masked_by` says
        that the payload is masked already, and by which rules.
        """
        slot = self.inbox.reserve(stream or run, kind)
        try:
            from pensieve.evidence.collect.events import Event
            from pensieve.evidence.collect.masking import Masking

            profile = self.profile()
            masking = Masking((*profile.rules, *profile.prohibited_rules))
            usual = Masking()
            run, data, facts = usual.text(run), masking.value(data), usual.value(facts or {})
            if payload is not None and masked_by is None:
                payload = masking.raw(payload)
            fired = tuple(sorted({*masking.fired, *(masked_by or ())}))
            event = Event(
                collector, run, kind, slot.at, data, facts, fired, profile.digest, payload
            )
            content = event.encode()
            # Without its first and last events, an attempt could not even say what it lost.
            is_needed = kind == "session"
            most = None if is_needed else profile.spool_megabytes * 10**6
            if profile.prohibits(kind, fired) and not is_needed:
                slot.settle(PROHIBITED)
            elif not self.inbox.charge(len(content), most):
                slot.settle(FULL)
            else:
                slot.fill(content)
                return True
        except Exception:
            if os.path.exists(slot.path):
                os.truncate(slot.path, 0)
                slot.settle(FAILED)
            raise
        return False

    def lose(self, collector: str, run: str, kind: str, *, stream: str | None = None) -> None:
        """Declare an event that could not be captured."""
        self.inbox.reserve(stream or run, kind).settle(FAILED)

    def courier_lock(self) -> Lock:
        make_folder(self.folder)
        return Lock(os.path.join(self.folder, "courier.lock"))

    def wake(self) -> None:
        """Start a courier, unless there is one."""
        if self.has_sidecar or self.courier_lock().is_held():
            return
        from pensieve.core.detached import start_module

        route = [self.data.path, self.named_profile or "", self.named_sink or ""]
        with open(os.devnull, "wb") as nowhere:
            start_module(["pensieve.cli.courier", *route], nowhere.fileno(), self.environ)
