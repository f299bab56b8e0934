"""Reads back what a folder store holds, and a small collector for driving a spool."""

from contextlib import suppress
from pathlib import Path

from pensieve.evidence.collect.courier import Courier
from pensieve.evidence.format.bodies import SessionStart
from pensieve.evidence.format.records import Kind, parse_record

from evidence_support import made_up_change

TOKEN = "ghp_" + "Zx81Qm4Lp0Vt7Rk2Yb6Nc3Hd9Wf5Js1Ag8Ue"


class Store:
    def __init__(self, folder):
        self.folder = Path(folder)

    def records(self, run=None):
        files = (each for each in self.folder.glob("records/*/*") if each.is_file())
        found = (parse_record(each.read_bytes()) for each in files)
        chosen = (each for each in found if run in (None, each.run))
        return sorted(chosen, key=lambda each: (each.run, each.attempt, each.sequence))

    def kinds(self, run=None):
        return [each.kind.value for each in self.records(run)]

    def payload(self, record):
        return (self.folder / record.payload.locator).read_bytes()

    def output(self, run, stream="stdout"):
        logs = (each for each in self.records(run) if each.body.get("stream") == stream)
        return b"".join(map(self.payload, logs))


def every_byte(folder):
    found = []
    for file in filter(Path.is_file, Path(folder).rglob("*")):
        # A courier may be at work.
        with suppress(FileNotFoundError):
            found.append(file.read_bytes())
    return b"\n".join(found)


class Notes:
    """A projection whose events say what to do."""

    def project(self, event, attempt):
        match event.data:
            case {"do": "start"}:
                start = SessionStart(
                    harness="notes",
                    version="1",
                    arguments=(),
                    events=(),
                    install_scope="user",
                    managed_only=False,
                    required=(),
                    observes=("tool-call", "commit-evidence"),
                )
                attempt.begin(start, owner=event.facts.get("owner"))
            case {"do": "call", "text": text}:
                body = {"tool": "Bash", "action": "command", "command": text}
                attempt.add(Kind.TOOL_CALL, body, event.payload, "text/plain")
            case {"do": "misshapen"}:
                attempt.add(Kind.TOOL_CALL, {"tool": 7})
            case {"do": "crash"}:
                attempt.add(Kind.LOG, {"half": "done"})
                raise RuntimeError("the projection broke")
            case {"do": "commit", "text": name}:
                attempt.seal(made_up_change(name))
            case {"do": "end"}:
                attempt.end("done")

    def abandon(self, attempt):
        attempt.seal(None)


def note(spool, *steps, run="r", payload=None, **facts):
    """Each step is what to do and a text, such as `call ls`. Return whether all were kept."""
    kept = []
    for do, _, text in (step.partition(" ") for step in steps):
        kind = "session" if do in ("start", "end") else "tool-call"
        kept.append(spool.append("notes", run, kind, {"do": do, "text": text}, facts, payload))
    return all(kept)


def carry(spool, routes=None, **options):
    """One pass of a new courier."""
    with Courier(spool, routes, lambda _: Notes()) as courier:
        courier.work(**options)
        return courier.failure
