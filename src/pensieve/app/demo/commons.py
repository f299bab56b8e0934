"""Fills a sample's wiki and workspace, as agents would."""

import time
from contextlib import closing
from dataclasses import replace

from pensieve.app.commons import Commons, Hosting
from pensieve.app.demo.scenario import Shared
from pensieve.core.access import OWNER
from pensieve.core.database import open_database
from pensieve.core.paths import DataFolder
from pensieve.core.settings_file import SettingsFile
from pensieve.workspace.services import Call


def fill_commons(data: DataFolder, shared: Shared) -> None:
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
    database.dispose()
