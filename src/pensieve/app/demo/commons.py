"""Fills a sample's wiki, workspace and evidence, as agents would."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import groupby

from pensieve.app.commons import Commons, Hosting
from pensieve.app.demo.scenario import Shared
from pensieve.core.access import OWNER
from pensieve.core.database import open_database
from pensieve.core.paths import DataFolder
from pensieve.core.settings_file import SettingsFile
from pensieve.evidence.format.chain import Submission
from pensieve.evidence.format.records import FORGE_KINDS, parse_record
from pensieve.evidence.format.refusals import RefusedError
from pensieve.evidence.ports import Caller, Refused, Role
from pensieve.evidence.sink.sink import Sink
from pensieve.workspace.services import Call


def fill_commons(data: DataFolder, shared: Shared, evidence: Sequence[Submission]) -> None:
    database = open_database(data.database)
    with closing(Commons(data, database, SettingsFile(data.settings), Hosting())) as commons:
        revisions: dict[str, int] = {}
        for page in shared.pages:
            day = time.strftime("%Y-%m-%d")
            title, text = (each.replace("{day}", day) for each in (page.title, page.text))
            writer = commons.memory.writer(OWNER, page.author)
            revisions[title] = writer.write(title, text, page.summary, revisions.get(title)).rev

        agent = commons.accounts.agents.create(OWNER, "support-bot")
        acting = replace(OWNER, name=agent.name, agent=agent.id)
        invoke, call = commons.broker.invoke, Call(acting, "")
        made = invoke("tables", "createTable", shared.table, call)
        assert isinstance(made, dict)
        rows = {"tableId": made["table"]["id"], "records": shared.records}
        invoke("tables", "insertRecords", rows, call)
        for path, content in shared.files.items():
            invoke("files", "write", {"path": path, "content": content}, call)
        _submit(evidence, commons.evidence.sink())
    database.dispose()


def _submit(evidence: Sequence[Submission], sink: Sink) -> None:
    def writer_of(submission: Submission) -> Caller:
        record = parse_record(submission.record)
        role = Role.FORGE if record.kind in FORGE_KINDS else Role.COLLECTOR
        return Caller(record.identity, role, None, "127.0.0.1")

    for writer, submissions in groupby(evidence, writer_of):
        for outcome in sink.submit(writer, list(submissions)).outcomes:
            if isinstance(outcome, Refused):
                raise RefusedError(outcome.message, outcome.reason)
