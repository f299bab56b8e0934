"""Work that a child process imports, and that fails on request."""

import os
import signal
import time

from pensieve.app.indexing.tasks import Outcome
from pensieve.sources.files.ledger import Row


def misbehave(batch):
    paths = [task.path for task in batch.tasks]
    if "crash" in paths:
        os.kill(os.getpid(), signal.SIGKILL)
    if "hang" in paths:
        time.sleep(600)
    return [Outcome(Row("text")) for _ in paths]
