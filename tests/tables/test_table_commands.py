"""`pensieve tables`, its routes and the Python client, against a real server."""

import json

import pytest

from pensieve.client.client import Client

from team_server import TeamServer

pytestmark = pytest.mark.slow
IMPORTS = "/api/v1/workspace/imports"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with TeamServer(tmp_path_factory.mktemp("server").resolve()) as started:
        yield started


def test_a_file_goes_in_and_out_through_commands(server):
    cli = server.cli
    (cli.home / "Birds.csv").write_text("Bird;Seen;Count\nTern;01/02/2026;3\nAuk;02/02/2026;12\n")
    refused = cli.run("tables", "import", "Birds.csv")
    assert refused.returncode == 1
    assert "Set dateOrder (--date-order) to dmy or mdy" in refused.stderr
    assert (
        "Imported 2 records" in cli.run("tables", "import", "Birds.csv", "--date-order=dmy").stdout
    )
    cli.json("tables", "import", "-", "--table", "Birds", stdin="bird,count\nSkua,7\n")
    assert "Birds" in cli.run("tables", "list").stdout
    query = ("Birds", "--where", "count > 5", "--order", "bird:desc")
    page = cli.json("tables", "query", *query, "--limit", 1)
    assert page["records"][0]["values"] == {"bird": "Skua", "seen": None, "count": 7}
    assert "Auk" in cli.run("tables", "query", *query, "--cursor", page["nextCursor"]).stdout
    exported = cli.run("tables", "export", *query).stdout.splitlines()
    assert exported[1:] == ['"Skua","",7', '"Auk","2026-02-02",12']

    (kept := cli.home / "kept.csv").write_text("kept")
    assert cli.run("tables", "export", "Birds", kept, "--order", "nothing").returncode == 1
    assert kept.read_text() == "kept"


def test_the_python_client(server, tmp_path):
    client = Client(server.data)
    (path := tmp_path / "Islands.csv").write_text("island\nFoula\nUnst\n")
    table = client.import_table(path)["table"]["id"]
    assert table in [each["id"] for each in client.tables()["tables"]]
    path = tmp_path / "out.xlsx"
    assert client.export_table(table, path) == {"recordCount": 2}
    client.import_table(path, table=table)
    where = {"field": "island", "op": "contains", "value": "UN"}
    assert [each["id"] for each in client.query_table(table, where)["records"]] == [2, 4]


def test_a_project_reaches_its_server_as_its_agent(server, cli):
    token = server.cli.json("token", "create", "importer")["token"]
    assert cli.run("setup", "--server", server.url, "--token", token).returncode == 0
    table = cli.json("tables", "import", "-", "--name", "Remote", stdin="a\n1\n")["table"]
    assert table["createdBy"] == "importer"
    assert server.cli.json("tables", "query", table["id"])["records"][0]["values"] == {"a": 1}


def test_files_need_the_scope(server):
    made = server.http.post("/api/v1/access/tokens", json={"name": "other", "scopes": ["files"]})
    with server.client(made.json()["token"]) as http:
        assert http.post(IMPORTS, content="a\n1").status_code == 403
        assert http.post("/api/v1/workspace/exports", json={"tableId": "x"}).status_code == 403


def test_a_large_import_reports_progress_and_a_kill_leaves_none_of_it(tmp_path):
    content = "n,word\n" + "".join(f"{n},w{n}\n" for n in range(200_000))
    with TeamServer(tmp_path.resolve()) as server:
        with server.http.stream("POST", f"{IMPORTS}?progress=true", content=content) as response:
            for line in response.iter_lines():
                if (progress := json.loads(line)["progress"])["stage"] == "saving" and progress[
                    "done"
                ]:
                    assert progress["total"] == 200_000
                    server.kill()
                    break
        server.start()
        assert server.cli.json("tables", "list") == {"tables": []}
