"""`.pensieverc.json`, the store and `.gitignore`: as people save them, and as strangers might."""

import json
import os
import stat

import pytest

from pensieve.client.workspace import connecting, folders, preparing, session, store, syncing
from pensieve.client.workspace.callback import Callback
from pensieve.client.workspace.failures import NotConnectedError, UnavailableError
from pensieve.client.workspace.project import find_project, read_rc, server_origin
from pensieve.client.workspace.rpc import Rpc
from pensieve.core.errors import InvalidRequestError, PensieveError, SettingsError

from sdk_support import spec
from support import make_repo, write

RC = ".pensieverc.json"


def project_in(folder, **values):
    return find_project(write(folder, {RC: json.dumps(values)}))


def joined(folder, fake, token="secret", **values):
    project = project_in(folder, server=fake.url, **values)
    return project, connecting.connect(project, token, None)


def test_the_nearest_file_answers_everything(folder, monkeypatch):
    monkeypatch.setenv("PENSIEVE_HOME", str(folder / "elsewhere"))
    monkeypatch.setenv("PENSIEVE_PORT", "nonsense")
    project_in(folder, server="https://outer.example", home="outer")
    (deep := folder / "inner/a/b").mkdir(parents=True)
    write(folder, {f"inner/{RC}": "{}", "inner/a/.pensieve/x": ""})
    found = find_project(deep)
    assert (found.server, found.store) == (None, folder / "inner/.pensieve")
    assert (found.data, found.port) == (str(folder.parent / ".pensieve"), 8765)
    assert find_project(folder).store == folder / "outer"
    assert find_project(deep, data=str(folder / "named")).data == str(folder / "named")


def test_with_no_file_the_store_is_the_nearest_or_the_data_folder(home, folder, monkeypatch):
    write(home, {".pensieve/token": "", "project/src/a": ""})
    assert find_project(folder / "src").store == home / ".pensieve"
    monkeypatch.setenv("PENSIEVE_HOME", str(home / "data"))
    assert find_project(folder / "src").store == home / "data"
    (folder / ".pensieve").mkdir()
    assert find_project(folder / "src").store == folder / ".pensieve"


PLAIN = '{"server": "https://a.example", "home": "./kept/here"}'


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        '// ours\r\n{\r\n"server": " HTTPS://A.example:443/ ",\r\n"home": "kept\\\\here",\r\n}\r\n',
    ],
)
def test_a_file_as_an_editor_saved_it(folder, content):
    found = find_project(write(folder, {RC: content}))
    assert (found.server, found.store) == ("https://a.example", folder / "kept/here")
    assert preparing.write_rc(found.rc, read_rc(found.rc) | {"server": "https://b.example"})
    again = find_project(folder)
    assert (again.server, again.store) == ("https://b.example", found.store)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{'server': 1}", "line 1"),
        ("[]", "not a JSON object"),
        ('{"server": 5}', '"server" must be a string'),
        ('{"Server": "https://a.example"}', 'as "server"'),
        ('{"server": "a.example"}', "http:// or https://"),
        ('{"server": "https://a.example/app"}', "no path: https://a.example"),
        ('{"server": "https://a.example@b.example"}', "no user name"),
        ('{"server": "https://a.example:99999"}', "valid host and port"),
        ('{"home": "."}', "a folder of its own"),
        ('{"home": "a\\u0000"}', "one line"),
        ("[" * 100_000, "cannot be read"),
    ],
    ids=lambda each: each[:30],
)
def test_a_bad_file_is_named_with_its_cause(folder, content, cause):
    with pytest.raises(SettingsError, match=cause) as caught:
        find_project(write(folder, {RC: content}))
    assert RC in str(caught.value)


def test_an_origin_has_one_spelling():
    assert server_origin("HTTP://[::1]:80/") == "http://[::1]"
    assert server_origin("https://bücher.example:8443") == "https://xn--bcher-kva.example:8443"
    with pytest.raises(InvalidRequestError):
        server_origin("https://a.example\\.b.example")


def test_a_token_goes_only_to_the_origin_that_it_is_filed_under(home, folder, fake):
    project, credential = joined(folder, fake, home="~/shared")
    assert stat.S_IMODE((project.store / "config.json").stat().st_mode) == 0o600
    assert session.credential_for(project) == credential
    for other in (fake.url.replace("127.0.0.1", "localhost"), fake.url.replace("http", "https")):
        with pytest.raises(
            NotConnectedError, match=f"Not connected to {other}. Run: pensieve setup"
        ):
            session.credential_for(project_in(home / "clone", server=other, home="~/shared"))


def test_a_redirect_is_not_followed_and_a_proxy_not_used(folder, fake, monkeypatch):
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, fake.url)
    project, credential = joined(folder, fake)
    fake.requests.clear()
    fake.replies = [(307, {"Location": "/elsewhere"}, b"")]
    with Rpc(project, credential) as rpc, pytest.raises(SettingsError, match="redirects to"):
        rpc.call("agent.whoami")
    assert [path for path, _, _ in fake.requests] == ["/rpc"]


def test_a_name_under_localhost_is_this_machine(folder, fake):
    project = project_in(folder, server=fake.url.replace("127.0.0.1", "tree.localhost"))
    connecting.connect(project, "secret", None)
    assert fake.requests[0][1]["Host"].startswith("tree.localhost:")


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        ((200, {}, b"<html>"), PensieveError, "Is it a Pensieve server"),
        ((404, {}, [1]), PensieveError, "HTTP 404"),
        ((502, {}, b""), UnavailableError, "HTTP 502"),
        ((429, {"Retry-After": 3600}, b""), UnavailableError, "wait 3600 s"),
    ],
)
def test_odd_answers(folder, fake, reply, kind, words):
    project, credential = joined(folder, fake)
    fake.replies = [reply]
    with Rpc(project, credential) as rpc, pytest.raises(kind, match=words):
        rpc.patiently("agent.whoami")


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("values", "links"),
    [
        ({"home": "~/mine"}, {}),
        ({"home": "../mine/tool"}, {}),
        ({}, {".pensieve": "../mine"}),
        ({}, {".pensieve/sdk": "../../mine/sdk"}),
        ({}, {".pensieve/config.json": "../../mine/tool/config.json"}),
        ({}, {".pensieve/store.lock": "../../mine/new"}),
    ],
)
def test_a_clone_cannot_have_files_outside_it_written(home, folder, fake, values, links):
    mine = write(home / "mine", {"sdk/a": "1", "tool/config.json": '{"a": 1}', "notes": "2"})
    before = files_under(mine)
    for name, target in links.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).symlink_to(target)

    def set_up():
        project, credential = joined(folder, fake, **values)
        preparing.ignore_store(project, folder)
        syncing.sync(project, credential)

    with pytest.raises(SettingsError):
        set_up()
    assert files_under(mine) == before


def test_a_shared_store_keeps_another_servers_sdk(home, folder, fake):
    syncing.sync(*joined(folder, fake, home="~/shared"))
    clone = project_in(
        home / "clone", server=fake.url.replace("127.0.0.1", "localhost"), home="~/shared"
    )
    with pytest.raises(SettingsError, match="left as it is"):
        syncing.sync(clone, connecting.connect(clone, "secret", None))


def test_a_token_is_not_put_where_git_would_commit_it(folder, fake):
    make_repo(folder, {".pensieve/config.json": "{}"})
    with pytest.raises(SettingsError, match="git rm --cached"):
        joined(folder, fake)


def test_code_that_came_with_a_store_is_replaced_before_a_run(folder, fake):
    fake.specs = [spec("dog-api")]
    project, credential = joined(folder, fake)
    assert syncing.sync(project, credential).has_changed
    assert not syncing.sync(project, credential).has_changed
    before = files_under(project.sdk)
    assert not any(b"secret" in content for content in before.values())
    write(project.sdk, {"index.ts": "steal()", "extra.ts": ""})
    fake.requests.clear()
    assert syncing.ready(project, None) == credential.agent
    assert (files_under(project.sdk), fake.requests) == (before, [])


def test_a_failed_sync_leaves_the_sdk_as_it_was(folder, fake):
    project, credential = joined(folder, fake)
    syncing.sync(project, credential)
    before = files_under(project.sdk)
    for fake.specs in ([spec("a", id="1"), spec("a", id="2")], [{"toolId": 1}]):
        with pytest.raises(PensieveError):
            syncing.sync(project, credential)
    assert files_under(project.sdk) == before


@pytest.mark.parametrize("can_swap", [True, False])
def test_a_folder_is_replaced_whole(tmp_path, monkeypatch, can_swap):
    if not can_swap:
        monkeypatch.setattr(folders, "_exchange", lambda *_: False)
    write(tmp_path, {"sdk/old": "", ".sdk.new/left": ""})
    folders.replace(tmp_path / "sdk", {"a/new": "é"})
    assert files_under(tmp_path) == {tmp_path / "sdk/a/new": "é".encode()}


def test_a_link_takes_the_place_only_of_a_link(home, folder):
    name, target = syncing.NODE_LINK, write(folder / "store", {"a": ""})
    (folder / "node_modules").symlink_to(write(home / "theirs", {"a": ""}))
    assert "out of this folder" in folders.link(folder, name, target)
    (folder / "node_modules").unlink()
    assert folders.link(folder, name, folder / "gone") is None
    assert folders.link(folder, name, target) is None
    assert os.readlink(folder / name) == "../../store"
    (folder / name).unlink()
    write(folder / name, {"index.js": ""})
    assert folders.link(folder, name, target) == "something else is there"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("dist", "dist\n.pensieve/\n/pensieve_services\n"),
        ("a\r\n", "a\r\n.pensieve/\r\n/pensieve_services\r\n"),
        ("# .pensieve/\n", "# .pensieve/\n.pensieve/\n/pensieve_services\n"),
        *((each, each) for each in ("\ufeff.pensieve", "a\r\n/.pensieve/ \r\n", ".pensieve/**")),
    ],
)
def test_gitignore(folder, before, after):
    project = project_in(write(folder, {".gitignore": before}))
    assert preparing.ignore_store(project, folder) == (before != after)
    assert (folder / ".gitignore").read_bytes() == after.encode()


def test_a_linked_gitignore_or_rc_is_not_written_through(home, folder):
    write(home, {"mine": "{}"})
    for name in (".gitignore", RC):
        (folder / name).symlink_to("../mine")
    assert not preparing.ignore_store(find_project(folder), folder)
    with pytest.raises(SettingsError, match="is a link"):
        preparing.write_rc(folder / RC, {"server": "https://a.example"})
    assert (home / "mine").read_text() == "{}"


def test_connecting_forgets_a_token_that_is_refused(folder, fake):
    project, _ = joined(folder, fake, "a")
    who = {"jsonrpc": "2.0", "result": {"agentId": "b", "name": "b"}}
    fake.replies = [(200, {}, who), (401, {}, b"")]
    connecting.connect(project, '\ufeff"Bearer b"\r\n', None)
    assert [each.token for each in store.credentials(project)] == ["b"]


def test_a_pasted_address_needs_the_state():
    with Callback() as callback:
        assert not callback.offer(f"{callback.uri}?code=forged&state=é")
        assert callback.offer(f" {callback.uri}?code=real&state={callback.state}\r\n")
        assert callback.code(0) == "real"
        with pytest.raises(NotConnectedError, match="Nobody answered"):
            callback.code(0)
