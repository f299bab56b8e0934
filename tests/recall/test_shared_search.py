"""Pages, workspace files and tables in ordinary search and read."""

import pytest

from pensieve.app.views import Caller
from pensieve.core.access import OWNER, Right
from pensieve.core.errors import MissingScopeError, NotFoundError, OutOfScopeError

from recall_support import typed, with_rights
from support import make_repo

CODE = {"src/ledger.py": "def settle_invoice():\n    pass\n", "src/mail.py": "# mail the invoice\n"}


def fill(pages):
    pages.put({"Invoice run 10:30": typed("## When\nEach invoice goes out on Monday.")})
    pages.put({"Journal 1": typed("invoice", "journal")})
    pages.service(
        "files", "write", path="q3/report.md", content="x\n" * 99 + "One invoice is late."
    )
    fields = [{"key": "what", "label": "What", "type": "text"}]
    table = pages.service("tables", "createTable", name="Debts", fields=fields)
    id = table["table"]["id"]
    pages.service("tables", "insertRecords", tableId=id, records=[{"what": "An unpaid invoice"}])
    return {"page:Invoice run 10:30", "file:q3/report.md:100", f"table:{id}/0"}


def ids(app, query, principal=OWNER, scope="all", cwd=None, path=None, **options):
    caller = Caller(scope, cwd and str(cwd), path and str(path), principal=principal)
    return [hit.id for hit in app.inner.finder.search(query, caller, **options).hits]


def test_they_stand_among_the_code_and_leave_its_order_alone(app, own, home):
    repo = make_repo(home / "shop", CODE)
    code = ids(app, "invoice", path=repo)
    assert ids(app, "invoice") == code
    shared = fill(own)
    for found in (ids(app, "invoice"), ids(app, "invoice", scope="auto", cwd=repo)):
        assert set(found) == {*code, *shared}
        assert [each for each in found if each in code] == code
    assert ids(app, "settle_invoice")[0] == code[0]
    assert ids(app, "when does the invoice go out")[0] == "page:Invoice run 10:30"
    assert ids(app, "invoice", kind="page") == ids(app, '"goes out"') == ["page:Invoice run 10:30"]
    assert ids(app, "Mond", is_typing=True) == ["page:Invoice run 10:30"]
    assert ids(app, "invoice ext:md") == ["file:q3/report.md:100"]
    app.configure(scopes={"shop": [f"repos/{repo}"]})
    assert ids(app, "invoice", path=repo) == ids(app, "invoice", scope="shop") == code
    with pytest.raises(OutOfScopeError):
        app.inner.reader.read("page:Invoice run 10:30", Caller("shop", principal=OWNER))


def test_each_needs_its_right(app, own, home):
    repo = make_repo(home / "shop", CODE)
    finder = with_rights(Right.FIND)
    with pytest.raises(MissingScopeError, match="admin"):
        ids(app, "invoice", finder, path=repo)
    code, shared = ids(app, "invoice", path=repo), sorted(fill(own))
    assert ids(app, "invoice", finder) == ids(app, "invoice", finder, path=repo) == code
    for right, id in zip((Right.FILES, Right.MEMORY_READ, Right.TABLES), shared, strict=True):
        caller = Caller("all", principal=with_rights(right))
        assert ids(app, "invoice", caller.principal) == [id]
        assert "invoice" in app.inner.reader.read(id, caller).text
        for other in {*shared, *code} - {id}:
            with pytest.raises(MissingScopeError):
                app.inner.reader.read(other, caller)
        with pytest.raises(MissingScopeError):
            ids(app, "invoice", caller.principal, path=repo)


def test_a_team_searches_and_reads_them_alone(pages, commons):
    assert commons.shared.search("invoice", OWNER).hits == []
    shared = fill(pages)
    assert {hit.id for hit in commons.shared.search("invoice", OWNER).hits} == shared
    assert commons.shared.read("file:q3/report.md:99-100", OWNER).text == "x\nOne invoice is late."
    pages.commons.drive.delete("q3/report.md", OWNER)
    for id in ("file:q3/report.md", "page:None", "page:", "table:x", "/etc/hosts"):
        with pytest.raises(NotFoundError):
            commons.shared.read(id, OWNER)
