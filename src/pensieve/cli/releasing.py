"""The gates on releases and deployments."""

import os
from argparse import Namespace
from datetime import timedelta

from pensieve.cli.gates import conclude, covering, tamed, writing
from pensieve.cli.verify import examining
from pensieve.evidence.verify import gates, subjects


def release(arguments: Namespace) -> int:
    with tamed():
        subject = subjects.subject_of(f"release/{arguments.tag}")
        with examining(arguments) as examiner, covering(arguments, examiner) as auditor:
            with writing(arguments, auditor) as writer:
                report = gates.release(
                    auditor, writer, subject.name, arguments.previous, _fresh_for(arguments)
                )
            if arguments.out:
                # The bundle lies beyond the checkpoint that the gate worked under.
                with examining(arguments) as later:
                    subjects.export(later, subject, os.path.expanduser(arguments.out), auditor)
            if outputs := os.environ.get("GITHUB_OUTPUT"):
                with open(outputs, "a", encoding="utf-8") as file:
                    file.write(f"bundle={report.bundle}\n")
            return conclude(arguments, auditor, report)


def deploy(arguments: Namespace) -> int:
    with tamed(), examining(arguments) as examiner, covering(arguments, examiner) as auditor:
        report = gates.deploy(auditor, arguments.tag, arguments.bundle, _fresh_for(arguments))
        return conclude(arguments, auditor, report)


def _fresh_for(arguments: Namespace) -> timedelta | None:
    return timedelta(days=arguments.fresh_days) if arguments.fresh_days else None
