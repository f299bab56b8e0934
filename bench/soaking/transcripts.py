"""Five agents' sessions, written a few lines at a time, and deleted as agents delete them."""

from dataclasses import dataclass
from pathlib import Path

from soaking.ledger import User
from soaking.site import BreachError, MissingError, Site

from homes import SessionFacts

_AT_ONCE = 4


@dataclass
class _Transcript:
    id: str
    path: Path
    script: bytes
    written: int = 0
    acknowledged: str = ""
    """The records as Pensieve last showed them."""
    is_deleted: bool = False


class Transcripts(User):
    def __init__(self, site: Site, seed: int, sessions: list[SessionFacts]) -> None:
        super().__init__(site, seed)
        self._all = [_Transcript(e.id, Path(e.path), Path(e.path).read_bytes()) for e in sessions]
        past = len(self._all) // 5
        for each in self._all[:past]:
            each.written = len(each.script)
        for each in self._all[past:]:
            each.path.unlink()

    def step(self) -> None:
        text, kept = self.text, [each for each in self._all if not each.is_deleted]
        if unfinished := [each for each in kept if each.written < len(each.script)][:_AT_ONCE]:
            self._append(each := text.choice(unfinished))
            if text.random() < 0.5:
                self._acknowledge(each)
        if text.random() < 0.04 and (begun := [each for each in kept if each.written]):
            each = text.choice(begun)
            if text.random() < 0.8:
                self._acknowledge(each)
            each.path.unlink()
            each.is_deleted = True
            self.site.tally.count("transcripts deleted")

    def _append(self, each: _Transcript) -> None:
        end = each.written + 1 + int(self.text.expovariate(1 / 8000))
        if self.text.random() < 0.8:
            end = each.script.find(b"\n", end) + 1 or len(each.script)
        with each.path.open("ab") as file:
            each.written += file.write(each.script[each.written : end])
        self.site.tally.count("appends to transcripts")

    def _acknowledge(self, each: _Transcript) -> str:
        stored, start = "", 1
        try:
            self.site.get(f"sessions/{each.id}/outline", wait=60)
            while start:
                page = self.site.get(f"sessions/{each.id}/raw", start=start)
                stored, start = stored + page["text"], page["next"]
        except MissingError:
            stored = ""
        before, each.acknowledged = each.acknowledged, stored
        if not stored.startswith(before):
            raise BreachError(f"{each.path} had {len(before)} characters, and has {len(stored)}")
        return stored

    def check(self) -> None:
        for each in (each for each in self._all if each.written):
            stored = self._acknowledge(each).splitlines()
            written = each.script[: each.written].decode(errors="replace").split("\n")[:-1]
            # Until its first prompt, a file is no session.
            is_behind = len(stored) < len(written) and (stored or each.written == len(each.script))
            if is_behind and not each.is_deleted:
                raise BreachError(f"{each.path} has {len(written)} lines, and {len(stored)} kept")
            for ours, theirs in zip(each.script.decode().splitlines(), stored, strict=False):
                if ours != theirs and "[REDACTED" not in theirs:
                    raise BreachError(f"{each.path} was kept with another line: {theirs:.300}")
