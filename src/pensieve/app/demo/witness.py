"""Gives some of the sample's episodes the evidence that a collector would have left."""

import json
import os
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from pensieve.app.demo.player import Player
from pensieve.app.demo.repo import Repo
from pensieve.app.demo.scenario import Episode, Step
from pensieve.app.demo.transcript import Transcript
from pensieve.evidence.changes import change_of
from pensieve.evidence.collect.profile import Profile
from pensieve.evidence.forge.ledger import run_name
from pensieve.evidence.format import bodies
from pensieve.evidence.format.chain import Chain, Submission
from pensieve.evidence.format.keys import Signer
from pensieve.evidence.format.records import Environment, Kind

_KEPT = timedelta(days=365)
_MAIN = "refs/heads/main"
_REQUIRED = ("commit-evidence", "patch", "session", "tool-call", "transcript")
_LOSS = bodies.Gap(missing="tool-call", reason="The spool was full.")


class Witness(Player):
    """Plays an episode as `Player` does, and adds its records to `written`."""

    def __init__(
        self, repo: Repo, transcript: Transcript, episode: Episode, written: list[Submission]
    ) -> None:
        super().__init__(repo, transcript)
        self._written, self._way = written, episode.evidence
        harness = "codex" if episode.agent == "codex" else "claude-code"
        self._chain = self._new_chain(f"{harness}-{transcript.id}", f"agent:{harness}@laptop")
        self._first, self._kinds = 0, set[str]()
        self._gaps: tuple[bodies.Gap, ...] = ()
        self._sealed: dict[str, str] = {}
        """Each commit's record, by its id."""
        self._is_over = False
        start = bodies.SessionStart(
            harness=harness,
            version=None,
            arguments=None,
            events=("SessionStart", "UserPromptSubmit", "PostToolUse", "SessionEnd"),
            install_scope="user" if self._way == "advisory" else "managed",
            managed_only=False,
            required=_REQUIRED,
            observes=_REQUIRED,
            session=transcript.id,
        )
        self._add(Kind.SESSION, start)

    def play(self, steps: Sequence[Step]) -> None:
        super().play(steps)
        self._finish()

    def you(self, text: str) -> None:
        super().you(text)
        self._add(Kind.TRANSCRIPT, {"of": "prompt"}, {"text": text})

    def run(self, command: str, output: str, status: int = 0) -> None:
        super().run(command, output, status)
        if self._way == "gap" and not self._gaps:
            self._gaps = (_LOSS,)
            self._add(Kind.CAPTURE_FAILURE, bodies.CaptureFailure(cause="spool-full", gap=_LOSS))
            return
        call = bodies.ToolCall(
            tool="Bash", action="command", command=command, succeeded=not status, exit_status=status
        )
        self._add(Kind.TOOL_CALL, call, {"input": {"command": command}, "output": output})

    def write(self, path: str, text: str) -> None:
        super().write(path, text)
        self._edited("Write", path, content=text)

    def edit(self, path: str, old: str, new: str) -> None:
        super().edit(path, old, new)
        self._edited("Edit", path, old_string=old, new_string=new)

    def commit(self, subject: str, who: str = "you") -> None:
        super().commit(subject, who)
        sha = self._repo.git("rev-parse", "HEAD", at=self._folder)
        patch = self._repo.git("show", "--format=", sha).encode() + b"\n"
        self._add(Kind.PATCH, {"commit": sha}, patch)
        seal = bodies.CommitEvidence(
            commit=change_of(str(self._repo.root), sha),
            first=self._first,
            status="failed-evidence" if self._gaps else "sealed",
            gaps=self._gaps,
        )
        self._add(Kind.COMMIT_EVIDENCE, seal)
        self._first, self._sealed[sha] = self._chain.sequence, self._written[-1].digest

    def merged(self, number: int, hours_later: float) -> None:
        self._finish()
        super().merged(number, hours_later)
        after, before = self._repo.git("rev-parse", "main", "main^").split()
        landed = bodies.Landed(
            sha=after,
            attribution="forge-generated",
            relation="squashed-from",
            sources=tuple(self._sealed),
            evidence=tuple(self._sealed.values()),
        )
        if self._gaps:
            landed = bodies.Landed(sha=after, attribution="unattested")
            message = f"{after[:10]} is on {_MAIN}, and is not covered. Its evidence has a gap."
            finding = bodies.Finding(
                finding="unattested-commit", message=message, ref=_MAIN, commits=(after,)
            )
            self._add_alone(Kind.FINDING, finding, after)
        landing = bodies.Landing(
            ref=_MAIN, before=before, after=after, forced=False, updater="you", commits=(landed,)
        )
        self._add_alone(Kind.LANDING, landing, after)

    def _finish(self) -> None:
        if not self._is_over:
            self._is_over = True
            end = bodies.SessionEnd(
                status="failed-evidence" if self._gaps else "sealed",
                outcome="ended",
                required=_REQUIRED,
                captured=tuple(sorted(self._kinds)),
                gaps=self._gaps,
            )
            self._add(Kind.SESSION, end)

    def _edited(self, tool: str, path: str, **given: str) -> None:
        call = bodies.ToolCall(tool=tool, action="edit", paths=(path,), succeeded=True)
        self._add(Kind.TOOL_CALL, call, {"input": {"file_path": path, **given}})

    def _add(
        self, kind: Kind, body: object, payload: dict[str, object] | bytes | None = None
    ) -> None:
        """Bytes are a diff."""
        content = json.dumps(payload).encode() if isinstance(payload, dict) else payload
        media_type = "text/x-diff" if isinstance(payload, bytes) else "application/json"
        self._kinds.add(kind.value)
        self._written.append(self._chain.add(kind, body, content, media_type, at=self._now()))

    def _add_alone(self, kind: Kind, body: object, about: str) -> None:
        chain = self._new_chain(run_name(kind, about), "ci:gates", Environment("ci", "runner"))
        self._written.append(chain.add(kind, body, at=self._now()))

    def _new_chain(self, run: str, identity: str, place: Environment | None = None) -> Chain:
        return Chain(
            run=run,
            attempt=1,
            identity=identity,
            environment=place or Environment("workstation", "laptop"),
            policy_digest=Profile().digest,
            record_retention=_KEPT,
            payload_retention=_KEPT,
            signer=Signer(os.urandom(32)),
            repository=self._repo.id,
        )

    def _now(self) -> datetime:
        return datetime.fromtimestamp(self._transcript.clock.now, UTC)
