"""Pages, workspace files and tables in the palette."""

import re

import httpx2
import pytest
from playwright.sync_api import expect

from browser import faults

pytestmark = pytest.mark.slow


def test_a_hit_opens_its_page_its_file_or_its_table(page, visit, cli):
    headers = {"Authorization": f"Bearer {(cli.data / 'token').read_text()}"}
    with httpx2.Client(base_url=f"{visit.url}/api", headers=headers, trust_env=False) as http:

        def call(method, **params):
            return http.post(f"/v1/workspace/services/{method}", json=params).raise_for_status()

        content = "---\ntype: runbook\n---\n## Stripes\nCount each <b>zebra</b>.\n"
        http.put("/pages/Zoo %25 more%3F", json={"content": content, "summary": "new"})
        call("files/write", path="q3/herd & co.md", content="One zebra is late.")
        fields = [{"key": "what", "label": "What", "type": "text"}]
        table = call("tables/createTable", name="Animals", fields=fields).json()["table"]["id"]
        call("tables/insertRecords", tableId=table, records=[{"what": "A young zebra"}])

    for name, noun, address in (
        ("Zoo % more?", "page", "/memory/Zoo"),
        ("herd & co.md", "file", "/workspace/files"),
        ("Animals", "table", f"/workspace/tables/{table}"),
    ):
        page.goto("/memory?search=zebra")
        expect(page.locator(".hit")).to_have_count(3)
        page.locator(".hit", has_text=name).click()
        expect(page.get_by_role("region", name="Preview")).to_contain_text("zebra")
        assert faults(page) == []
        page.get_by_role("button", name=f"Open the {noun}").click()
        expect(page).to_have_url(re.compile(address))
        expect(page.get_by_role("main")).to_contain_text("zebra")
