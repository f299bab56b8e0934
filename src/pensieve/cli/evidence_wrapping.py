"""`pensieve wrap` and `pensieve evidence attach`."""

import os
from argparse import Namespace
from contextlib import suppress

from pensieve.cli.courier import courier_of
from pensieve.cli.evidence_collecting import spool_for
from pensieve.cli.terminal import print_json, tell
from pensieve.core.errors import InvalidRequestError, PensieveError, first_line
from pensieve.evidence.collect.inbox import key_of
from pensieve.evidence.collect.spool import Spool

_NO_EVIDENCE = 125
"""As `env`, `timeout` and `docker run` say that they failed, and not the command."""


def wrap(arguments: Namespace) -> int:
    from pensieve.evidence.collect.naming import new_run
    from pensieve.evidence.collect.wrap.wrapping import Wrapping

    command = arguments.words[arguments.words[:1] == ["--"] :]
    if not command:
        raise InvalidRequestError("Put the command after --, as in `pensieve wrap -- make test`.")
    spool, run = spool_for(arguments), new_run() if arguments.run_id is None else arguments.run_id
    ending, stream, problem = Wrapping(spool, run, os.environ).run(command)
    said = [f"{command[0]}: {ending.error}."] if ending.error else []
    if not spool.has_sidecar:
        problem = _deliver(spool, stream, arguments) or problem
    if problem:
        said.append(f"Run {run}: {problem}")
    elif arguments.run_id is None:
        said.append(f"Recorded as run/{run}.")
    # The command's status stands, even if nobody is reading any more.
    with suppress(OSError):
        for line in said:
            tell(f"pensieve: {line}")
    if ending.status < 0:
        from pensieve.evidence.collect.wrap.signals import die_of

        die_of(-ending.status)
        return 128 - ending.status
    return ending.status or (_NO_EVIDENCE if problem and arguments.strict else 0)


def _deliver(spool: Spool, stream: str, arguments: Namespace) -> str | None:
    """Return what is wrong with an attempt's evidence, if anything is."""
    from pensieve.evidence.collect.following import Follower

    try:
        with courier_of(spool, arguments.port) as courier:
            Follower(courier).deliver(stream, arguments.wait)
            closed, why = courier.closing_of(stream), courier.why_waiting(stream)
    except KeyboardInterrupt:
        closed, why = None, "Its delivery was interrupted."
    except Exception as error:
        if not os.path.isdir(spool.inbox.folder):
            return f"its evidence was not kept. {first_line(error)}"
        closed, why = None, first_line(error)
    if not closed:
        with suppress(OSError):
            spool.wake()
        return f"its evidence waits in the spool. {why} `pensieve evidence push` tries again."
    if closed["status"] != "sealed":
        return f"it is sealed as failed-evidence, with gaps in {', '.join(closed['missing'])}."
    return None


def attach(arguments: Namespace) -> None:
    from pensieve.evidence.collect import attachments
    from pensieve.evidence.collect.naming import RUN

    if not (run := arguments.run_id or os.environ.get(RUN)):
        raise InvalidRequestError("Name the run with --run. Only inside `wrap` is it known.")
    spool, file, kind = spool_for(arguments), arguments.file, arguments.kind
    stream = attachments.attach(spool, run, kind, file, arguments.media_type, os.environ)
    is_ours = stream and not spool.has_sidecar
    if stream and is_ours and (problem := _deliver(spool, key_of(stream), arguments)):
        raise PensieveError(f"Run {run}: {problem}")
    if arguments.json:
        print_json({"run": run, "kind": kind, "stored": bool(is_ours)})
    else:
        tell(f"Attached {file} to run/{run}.")
