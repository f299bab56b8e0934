"""Where a client looks for the sink, and what it makes of a server that misbehaves."""

import json
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from pensieve.core.errors import InvalidRequestError, UnauthorizedError, UnreachableError
from pensieve.core.paths import HOST, DataFolder
from pensieve.evidence.format.keys import Signer
from pensieve.evidence.ports import Role
from pensieve.evidence.remote import finding
from pensieve.evidence.remote.finding import Place, find_place, local_store, read_keys, sink_origin
from pensieve.evidence.remote.sink import RemoteSink

from evidence_support import scripted_run
from fake_issuer import running_issuer

A, B = "https://a.example", "https://b.example"
FIRST, SECOND = (Signer(bytes([each]) * 32).public for each in (1, 2))
TOKENS = "/api/v1/evidence/tokens"
GRANTED = {"token": "short", "identity": "agent:a", "role": "forge", "repositories": None}
GRANTED |= {"expires_at": "2030-01-01T00:00:00Z", "expires_in": 900}


@pytest.mark.parametrize(
    ("flags", "variables", "profile", "found"),
    [
        (Place(), {}, None, Place()),
        (Place(), {"URL": " "}, Place(A, token_file="f"), Place(A, token_file="f")),
        (Place(), {"TOKEN": "t\n"}, Place(A, token_file="f"), Place(A, "t")),
        (Place(), {"URL": "HTTPS://A.example:443/"}, Place(A, "p"), Place(A, "p")),
        (Place(), {"URL": B}, Place(A, "p", keys=[FIRST]), Place(B)),
        (Place(B), {"URL": A, "TOKEN": "t", "KEY": FIRST}, None, Place(B, keys=(FIRST,))),
        (
            Place(B, keys=[SECOND]),
            {"TOKEN": "t", "KEY": FIRST},
            None,
            Place(B, "t", keys=(SECOND,)),
        ),
        # `evidence keys` may be about to write this file.
        (Place(), {"KEY": "no/such/file"}, None, Place(keys=("no/such/file",))),
    ],
)
def test_the_order_and_that_a_token_stays_with_its_sink(flags, variables, profile, found):
    environment = {f"PENSIEVE_EVIDENCE_{name}": each for name, each in variables.items()}
    assert find_place(flags, environment, profile) == found


@pytest.mark.parametrize(
    "url",
    [
        *("http://sink.example", "http://127.0.0.1.example", "http://localhost.example"),
        *("sink.example", "https://a:secret@sink.example", "https://sink.example/path"),
        *("https://sink.example:port", "https://[", "ftp://sink.example", "https://a..b"),
    ],
)
def test_addresses_that_are_refused(url):
    with pytest.raises(InvalidRequestError) as refusal:
        sink_origin(url)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_keys_however_it_was_saved(tmp_path, encoding):
    (file := tmp_path / "keys").write_bytes(f"{FIRST} # old\r\n\r\n{SECOND}\r\n".encode(encoding))
    assert read_keys([str(file), FIRST]) == (FIRST, SECOND)
    file.write_bytes(json.dumps({"keys": [{"key": FIRST}]}).encode(encoding))
    assert read_keys([str(file)]) == (FIRST,)
    for text in ("", FIRST[:-5], "# nothing"):
        file.write_bytes(text.encode(encoding))
        with pytest.raises(InvalidRequestError, match="not a public key"):
            read_keys([str(file)])


@pytest.mark.parametrize(
    "text",
    [
        f"{FIRST}, {SECOND}",
        f"{FIRST}  # earlier, retired\r\n{SECOND}  # current\r\n",
        f' "{FIRST}" {SECOND}',
        json.dumps({"keys": [{"key": FIRST}, {"key": SECOND}]}),
    ],
)
def test_keys_as_they_are_pasted_into_a_variable(text):
    place = find_place(Place(), {"PENSIEVE_EVIDENCE_KEY": text})
    assert read_keys(place.keys) == (FIRST, SECOND)


@pytest.mark.parametrize("text", [FIRST.removeprefix("ed25519:"), FIRST.upper(), FIRST[:-1], ""])
def test_a_mistyped_key_is_not_taken_for_a_missing_file(text):
    with pytest.raises(InvalidRequestError, match="A key is `ed25519:` and 44"):
        read_keys([text])


def test_a_file_in_another_encoding_names_the_line(tmp_path):
    (file := tmp_path / "keys").write_bytes(f"{FIRST}\n# clé".encode("cp1252"))
    with pytest.raises(InvalidRequestError, match=r"Line 2 is not UTF-8 or UTF-16\. Save"):
        read_keys([str(file)])


def test_the_local_store(tmp_path):
    data = DataFolder(tmp_path)
    assert local_store(data, {}) == data.evidence_store
    (tmp_path / "settings.json").write_text('{"evidence_store": "s3://a"}', "utf-16")
    assert local_store(data, {}) == "s3://a"
    assert local_store(data, {finding.STORE: "s3://b"}) == "s3://b"


@pytest.fixture(scope="module")
def shared_server():
    with running_issuer() as server:
        yield server


@pytest.fixture
def server(shared_server):
    shared_server.requests, shared_server.canned = [], {TOKENS: (200, {}, GRANTED)}
    return shared_server


@pytest.mark.parametrize(
    "answer",
    [
        (307, {"Location": "/elsewhere"}, b""),
        (200, {}, b"<html>Sign in to the Wi-Fi</html>"),
        (200, {}, {"outcomes": [], "checkpoint": None, "objects": [], "entries": None}),
        (404, {}, b""),
        (413, {}, b"<html>A proxy's limit</html>"),
        (
            429,
            {"Retry-After": "3600"},
            {"error": {"code": "too_many_requests", "message": "Wait."}},
        ),
        (503, {}, {"error": {"code": "oversized", "message": "Not the sink's own word."}}),
    ],
)
def test_what_is_no_answer_is_an_outage_and_never_a_verdict(server, answer):
    for route in ("records", "log/entries", "log/objects"):
        server.canned[f"/api/v1/evidence/{route}"] = answer
    with RemoteSink(Place(server.url, "long"), Role.FORGE) as sink:
        for call in (
            lambda: sink.submit(scripted_run().submissions),
            lambda: sink.entries(["run:a"], 1),
            lambda: sink.fetch([("key", "version")]),
        ):
            with pytest.raises(UnreachableError):
                call()
    assert [token for _, token in server.requests] == ["Bearer long", *["Bearer short"] * 3]


def test_a_token_is_renewed_from_a_file_that_changes(server, tmp_path):
    server.canned[TOKENS] = 200, {}, GRANTED | {"expires_in": 0}
    with RemoteSink(Place(server.url, token_file=str(file := tmp_path / "token")), None) as sink:
        for text in ("first", "second"):
            file.write_text(f"{text}\n")
            sink.token()
        file.write_text("two\nlines")
        with pytest.raises(InvalidRequestError) as refusal:
            sink.token()
    assert "lines" not in str(refusal.value)
    assert [token for _, token in server.requests] == ["Bearer first", "Bearer second"]


def test_a_token_that_is_turned_away_is_renewed_once(server):
    refusal = {"error": {"code": "unauthorized", "message": "Expired."}}
    server.canned["/api/v1/evidence/log/checkpoint"] = 401, {}, refusal
    with RemoteSink(Place(server.url, "long"), None) as sink, pytest.raises(UnauthorizedError):
        sink.checkpoint()
    assert [token for _, token in server.requests] == ["Bearer long", "Bearer short"] * 2


def test_a_token_goes_only_to_a_server_whose_certificate_is_trusted(tmp_path, monkeypatch):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=sink"), timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(HOST))]), False)
        .sign(key, SHA256())
    )
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (pem := tmp_path / "sink.pem").write_bytes(certificate.public_bytes(Encoding.PEM) + private)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(pem)
    monkeypatch.setenv("no_proxy", HOST)
    with running_issuer(tls) as server:
        server.canned[TOKENS] = 200, {}, GRANTED
        with pytest.raises(UnreachableError, match="CERTIFICATE_VERIFY_FAILED"):
            RemoteSink(Place(server.url, "long"), None).token()
        assert server.requests == []
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        with RemoteSink(Place(server.url, "long"), None) as sink:
            assert sink.token().identity == "agent:a"


def test_with_no_token_it_says_what_to_do(server):
    for environment, advice in ({}, "enrol create"), ({"GITHUB_ACTIONS": "true"}, "id-token"):
        with pytest.raises(UnauthorizedError, match=advice):
            RemoteSink(Place(server.url), None, environment=environment).token()
    assert server.requests == []
