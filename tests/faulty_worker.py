"""Work that a child process imports, and that fails on request."""

import os
import signal
import time
from pathlib import Path

from pensieve.app.indexing.parsing import parse_batch
from pensieve.app.indexing.tasks import Outcome
from pensieve.sources.files.ledger import Row


def misbehave(batch):
    paths = [task.path for task in batch.tasks]
    if "crash" in paths:
        os.kill(os.getpid(), signal.SIGKILL)
    if "hang" in paths:
        time.sleep(600)
    return [Outcome(Row("text")) for _ in paths]


def parse_badly(batch):
    """Do as a document's name says. Each attempt is noted in a file beside the source."""
    for task in batch.tasks:
        outside = Path(batch.root).parent
        with open(outside / "attempts", "a") as attempts:
            print(task.path, file=attempts)
        if task.path.startswith("crash"):
            os.kill(os.getpid(), signal.SIGKILL)
        if task.path.startswith("unlucky") and not (outside / "killed").exists():
            (outside / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        while task.path.startswith("slow") and not (outside / "go").exists():
            time.sleep(0.05)
    return parse_batch(batch)
