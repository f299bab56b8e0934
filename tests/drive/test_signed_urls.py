"""Signed URLs of a real server, and of MinIO behind it."""

import socket
import time
from base64 import b64encode
from urllib.parse import urlsplit

import httpx2
import pytest

from drive_support import FolderPlace, S3Place, checksum
from team_server import TeamServer

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["folder", "s3"])
def server(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("signed")
    is_s3 = request.param == "s3"
    place = S3Place(request.getfixturevalue("minio")) if is_s3 else FolderPlace(folder / "store")
    with TeamServer(folder, "", "--store", place.address, **place.environment) as running:
        running.is_s3 = is_s3
        yield running


@pytest.fixture(params=[False, True], ids=["direct", "via server"])
def files(request, server):
    def call(method, status=200, **params):
        if method in ("download", "uploadUrl"):
            params["viaServer"] = request.param
        answer = server.http.post(f"/api/v1/workspace/services/files/{method}", json=params)
        assert answer.status_code == status, answer.text
        if url := answer.json().get("url"):
            assert url.startswith(server.url) == (request.param or not server.is_s3)
        return answer.json()

    return call


@pytest.fixture(scope="module")
def http():
    # MinIO hangs up, unannounced, after some of its refusals.
    with httpx2.Client(trust_env=False, headers={"Connection": "close"}) as client:
        yield client


def test_bytes_go_up_and_down_and_the_url_cannot_change_them_afterwards(files, http):
    content = bytes(range(256)) * 10_000
    begun = files("uploadUrl", path='up/é "x".bin')
    typed = {"Content-Type": "application/x-www-form-urlencoded"}
    assert http.put(begun["url"], content=content, headers=typed).status_code == 200
    assert files("commitUpload", versionId=begun["versionId"])["checksum"] == checksum(content)
    assert http.put(begun["url"], content=b"other").is_client_error
    url = files("download", path='up/é "x".bin')["url"]
    assert http.put(url, content=b"other").is_client_error
    assert http.get(begun["url"]).is_client_error
    assert http.get(url).content == content
    for asked, expected in (
        ("5-", content[5:]),
        ("5-9", content[5:10]),
        ("-3", content[-3:]),
        ("9-99999999", content[9:]),
    ):
        answer = http.get(url, headers={"Range": f"bytes={asked}"})
        assert (answer.status_code, answer.content) == (206, expected)
    assert http.get(url, headers={"Range": f"bytes={len(content)}-"}).status_code == 416


def test_an_empty_file_goes_up_and_down(files, http):
    begun = files("uploadUrl", path="empty")
    assert http.put(begun["url"]).status_code == 200
    assert files("commitUpload", versionId=begun["versionId"])["size"] == 0
    answer = http.get(files("download", path="empty")["url"])
    assert (answer.status_code, answer.content) == (200, b"")


def test_an_altered_or_expired_url_is_refused(files, http):
    mine, other = (files("write", path=name, content=name)["versionId"] for name in ("me", "you"))
    down = files("download", path="me", expiresIn=2)["url"]
    begun = files("uploadUrl", path="late", expiresIn=2)
    assert http.get(down).text == "me"
    for altered in (
        down.replace(mine, other).replace(f"/{mine[:2]}/", f"/{other[:2]}/"),
        down.replace("xpires=", "xpires=9"),
        down[:-1] + ("1" if down.endswith("0") else "0"),
        down.partition("?")[0],
    ):
        assert http.get(altered).status_code == 403
    renumbered = begun["url"].replace("/1?", "/2?").replace("partNumber=1", "partNumber=2")
    assert http.put(renumbered, content=b"x").status_code == 403
    time.sleep(3.1)
    assert http.get(down).status_code == http.put(begun["url"], content=b"x").status_code == 403


def test_an_upload_that_is_cut_off_is_never_visible(files, http):
    begun = files("uploadUrl", path=(path := f"cut/{time.time()}"))
    url = urlsplit(begun["url"])
    with socket.create_connection((url.hostname, url.port)) as connection:
        head = f"PUT {url.path}?{url.query} HTTP/1.1\r\nHost: {url.netloc}\r\n"
        connection.sendall(f"{head}Content-Length: 4000000\r\n\r\n".encode() + b"x" * 3_000_000)
        files("commitUpload", 409, versionId=begun["versionId"])
        connection.shutdown(socket.SHUT_WR)
        connection.recv(1000)
    files("commitUpload", 409, versionId=begun["versionId"])
    files("stat", 404, path=path)
    http.put(begun["url"], content=b"whole")
    assert files("commitUpload", versionId=begun["versionId"])["checksum"] == checksum(b"whole")


def test_nothing_is_served_as_a_page_or_a_script(files, http, server):
    script = b64encode(b"<script>alert(1)</script>").decode()
    for path, declared, served in (
        ("a.html", None, "application/octet-stream"),
        ("a.js", None, "application/octet-stream"),
        ("a.png", "TEXT/HTML; charset=utf-8", "application/octet-stream"),
        ("a.png", "image/png, text/html", "application/octet-stream"),
        ("a.svg", None, "image/svg+xml"),
        ("a.csv", None, "text/csv"),
    ):
        files("write", path=path, content=script, encoding="base64", contentType=declared)
        url = files("download", path=path)["url"]
        headers = http.get(url).headers
        assert headers["content-type"] == served
        assert headers["content-disposition"] == f"attachment; filename*=UTF-8''{path}"
        assert headers["x-content-type-options"] == "nosniff"
        assert not url.startswith(server.url) or "sandbox" in headers["content-security-policy"]
