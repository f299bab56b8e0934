"""Takes in a file: prepares its records away from the database, then stores them all or none."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from sqlalchemy import Engine

from pensieve.core.access import Principal, Right
from pensieve.core.errors import ConflictError, InvalidRequestError
from pensieve.core.memory import limit_memory
from pensieve.core.workers import NORMAL_PRIORITY, Worker, WorkerLostError
from pensieve.workspace.tables import rows, shapes
from pensieve.workspace.tables.catalog import declared
from pensieve.workspace.tables.editing import editing
from pensieve.workspace.tables.stored import Stored
from pensieve.workspace.tables.transfer import sheets
from pensieve.workspace.tables.transfer.options import ImportOptions, ImportResult, Progress
from pensieve.workspace.tables.transfer.preparing import Job, Prepared, prepare
from pensieve.workspace.tables.values import checked_name

MOST_SECONDS = 1800
MOST_MEMORY_BYTES = 3_000_000_000
_SMALL_BYTES = 300_000
"""A text file up to this size is read here, which is quicker than starting a worker."""
_AT_ONCE = 2
_REPORT_SECONDS = 0.5

Report = Callable[[Progress], None]


def _prepare_within_limits(job: Job) -> Prepared:
    limit_memory(MOST_MEMORY_BYTES)
    return prepare(job)


class Imports:
    def __init__(self, database: Engine) -> None:
        self._database, self._turns = database, threading.Semaphore(_AT_ONCE)

    def target(self, principal: Principal, options: ImportOptions) -> Stored | None:
        """Refuse what can be refused before the file is sent."""
        principal.require(Right.TABLES)
        checked_name("A table's name", options.name)
        with self._database.connect() as connection:
            return None if options.table is None else rows.find(connection, options.table)

    def run(
        self, principal: Principal, options: ImportOptions, folder: Path, report: Report
    ) -> ImportResult:
        """`folder` is for this import alone, and has the file as `upload`.

        If `report` raises, the import is given up, and nothing is stored.
        """
        table = self.target(principal, options)
        job = Job(folder, options, table.fields if table else None)
        is_small = job.upload.stat().st_size <= _SMALL_BYTES and not sheets.is_workbook(job.upload)
        result, problem = prepare(job) if is_small else self._in_worker(job, report)
        if problem and not (options.preview and result.question):
            raise InvalidRequestError(problem)
        if not options.preview:
            result.table = self._store(job, table, result, principal.name, report)
        return result

    def _in_worker(self, job: Job, report: Report) -> Prepared:
        job.progress.touch()
        with self._turns, ThreadPoolExecutor(1) as thread, job.progress.open() as progress:
            worker, latest = Worker(NORMAL_PRIORITY), Progress(stage="examining", done=0)
            try:
                outcome = thread.submit(worker.call, _prepare_within_limits, job, MOST_SECONDS)
                while not wait([outcome], _REPORT_SECONDS).done:
                    if lines := progress.readlines():
                        latest = Progress.model_validate_json(lines[-1])
                    report(latest)
                return outcome.result()
            except WorkerLostError:
                raise InvalidRequestError(
                    "The file is damaged, or needs over 3 GB of memory or 30 minutes to read. "
                    "Save it as CSV, or split it."
                ) from None
            finally:
                worker.end()

    def _store(
        self, job: Job, table: Stored | None, result: ImportResult, author: str, report: Report
    ) -> shapes.Table:
        def records() -> Iterator[str]:
            with job.spool.open(encoding="utf-8", newline="\n") as spool:
                for done, line in enumerate(spool):
                    if done % 20_000 == 0:
                        report(Progress(stage="saving", done=done, total=result.record_count))
                    yield line[:-1]

        with editing(self._database, table.id if table else _new(job, result, author)) as edit:
            if table and edit.table.fields != table.fields:
                raise ConflictError("The table's fields changed meanwhile. Import the file again.")
            edit.append(records())
        return edit.table.public()


def _new(job: Job, result: ImportResult, author: str) -> Stored:
    """Its fields are numbered from 1, as they are in the spool."""
    fields = [shapes.NewField(**each.field.model_dump()) for each in result.columns if each.field]
    return declared(shapes.CreateTableParams(name=job.options.name, fields=fields), author)
