import json
import sysconfig
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensieve.core.redaction.fingerprints import fingerprints
from pensieve.core.redaction.redactor import Redactor
from pensieve.core.redaction.secrets import find_secrets

# Put together here, so that no scanner takes this file for a leak.
RANDOM = "x7Kq2Lm9Zt4Vb8Nc3Rw6Hy1Pd5Gf0Js2Ua7E"
TOKENS = [
    *(f"{start}{RANDOM}" for start in "ghp_ github_pat_ glpat- sk- sk-ant-api03- sk-proj-".split()),
    *(f"{start}{RANDOM}" for start in "sk_live_ xoxb- AIza npm_ hf_ lin_api_ pypi-AgE".split()),
    "pensieve_" + "3f9a0c7e51d2b846" * 4,
    "AKIA" + "QWERTYUIOP123456",
    f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{RANDOM}",
]
IN_CONTEXT = [
    ("export DB_PASSWORD={}", "hunter2"),
    ("POSTGRES_PASSWORD={}", "mysecretpassword"),
    ("OPENAI_API_KEY={}", "abcdefghijklmnop"),
    ('api_key = "{}"', "9f8e7d6c5b4a3210"),
    ("POSTGRES_PASSWORD: {}\n", "swordfish"),
    ("  password: {}\n", "correcthorsebattery"),
    ('password = "{}"', "correct-horse-battery"),
    ("conf['password'] = '{}'", 'it"s#4-real'),
    ('const apiKey: string = "{}";', RANDOM),
    ('{{"client_secret": "{}"}}', RANDOM),
    ("aws_secret_access_key = {}", "wJalr/K7MDENG+bPxRfi8CYq2Lm9Zt4Vb8Nc3Rw6"),
    ("API_TOKEN={}", "8adddd91-0bd6-d41d-ae1a-3b49cfa9a0e8"),
    ("- name: DB_PASSWORD\n  value: {}", "s3cr3t!x"),
    ("postgres://app:{}@db.internal:5432/shop", "p@ss"),
    ("redis://:{}@cache", "swordfish"),
    ("ftp://rené\x01:{}@files", "swordfish"),
    ("https://example.com/x?a=1&access_token={}&b=2", RANDOM),
    ("curl -H 'Authorization: Bearer {}' x", RANDOM),
    ("Authorization: Basic {}", "dXNlcjpwYXNzd29yZA=="),
    ("curl -s -u admin:{} localhost", "swordfish"),
    ("curl --oauth2-token {} -u me:$PASS x", "swordfish1"),
    ("mysql -u root -p{} shop", "swordfish"),
    ("login --password {} --yes", "hunter22"),
    ("the staging password is {}, thanks", "Tr0ub4dor&3"),
    ("https://hooks.slack.com/services/{}", f"T000/B000/{RANDOM}"),
    ("POSTGRES_PASSWORD: {}\n", "MyS3cret.Pass"),
    ('password = "{}"', f"two words {RANDOM}"),
    ("postgres://app:{}@db/shop", f"ab/{RANDOM}"),
    ("<password>{}</password>", "hunter22"),
    ("define('DB_PASSWORD', '{}');", "hunter22"),
    ('user.setPassword("{}")', "hunter22"),
    ('get(url, auth=("admin", "{}"))', "hunter22"),
    ("CREATE USER app PASSWORD '{}';", "hunter22"),
    ("docker login -u me -p {} host", "swordfish"),
    ("redis-cli -p 6379 -a {} ping", "swordfish"),
    *(
        (context, RANDOM)
        for context in (
            'password = """{}"""',
            "password: |\n  {}\n",
            "\x1b[01;31m\x1b[KAPI_KEY\x1b[m\x1b[K={}",
            '<add key="ApiKey" value="{}"/>',
            "ENV API_TOKEN {}",
            "aws configure set aws_secret_access_key {}",
            "machine host login me password {}",
            "https://{}@example.com/repo",
            "Cookie: theme=dark; sessionid={}",
            "https://example.com/a?v=1&sig={}",
            "client-key-data: {}",
        )
    ),
    ("//registry.example.com/:_authToken={}", RANDOM),
]
KEY_LINES = [f"MIIE{RANDOM}+/{RANDOM[:22]}", f"Qk{RANDOM[::-1]}AB{RANDOM[:24]}", "c2hvcnQ="]
HARMLESS = [
    "password = request.form['password']",
    "connect(user=user, password=password, token=self.token)",
    "def login(password: str, token: bytes) -> None:",
    "password: string;",
    "password=self._module.params['password']",
    'PASSWORD = os.environ["DB_PASSWORD"]',
    "DB_PASSWORD=${DB_PASSWORD}",
    "DB_PASSWORD=$OTHER",
    'password: "{{ vault_password }}"',
    "API_KEY=<your key>",
    'api_key = "your-api-key-here"',
    '"password": "Enter your password"',
    'PASSWORD_FIELD = "password"',
    '"input_tokens": 123456789012345, "max_tokens": 4096',
    'token = "IDENTIFIER_OR_KEYWORD"',
    'cache_key = "user_profile_2024_v1_settings"',
    "next_token = tokens[index + 1]",
    "PWD=/home/dev/code/shop",
    "the password is incorrect",
    "postgres://user:${PASSWORD}@host and https://user:password@host and http://localhost:80/@me",
    "git@example.com:shop/shop.git at 28004f5cabbaeeb04a72a70f6d87557270e18b9e",
    "task-0123456789abcdefghijklmn and sk-learn-compatible-estimators",
    "Bearer authentication is supported",
    'if line.startswith("-----BEGIN RSA PRIVATE KEY-----"): return parseTraditionalPrivateKey(x)',
    "secret = sha256_digest",
    '{"password": "Passwort", "next-auth-token": "1.2.3-beta.1"}',
    'fields = ["password", "username"]',
    "token authenticate_with_refresh_token_v2",
    "http://localhost:8080/users/me@example.com",
    "golang.org/x/oauth2 v0.0.0-20180821212333-d2e6202438be/go.mod",
    "mysql --port 3306 && mkdir -p build",
]


def as_stored(value, forgotten=(), **options):
    line = json.dumps({"type": "user", "value": value}, **options).encode() + b"\n"
    return json.loads(Redactor(forgotten).lines(b"{}\n" + line + b"{}\n").split(b"\n")[1])["value"]


@pytest.mark.parametrize(
    ("context", "secret"), [*IN_CONTEXT, *(("use\n{} now", t) for t in TOKENS)]
)
def test_a_secret_is_masked_and_its_surroundings_stay(context, secret):
    masked = as_stored(context.format(secret))
    assert masked in [context.format(f"[REDACTED:{kind}]") for kind in ("token", "password")]
    assert as_stored(masked) == masked


@pytest.mark.parametrize(
    ("context", "secret"), [*IN_CONTEXT, *(("use\n{} now", t) for t in TOKENS)]
)
def test_json_inside_json_is_masked_and_still_parses(context, secret):
    inner = json.loads(as_stored(json.dumps({"cmd": context.format(secret)})))["cmd"]
    assert "[REDACTED:" in inner
    assert secret[-9:] not in inner


@pytest.mark.parametrize("text", HARMLESS)
def test_code_and_placeholders_stay(text):
    assert as_stored(text) == text


def test_a_value_is_judged_with_its_key():
    value = {"env": {"DB_PASSWORD": "swordfish", "USER": "swordfish"}, TOKENS[0]: 1}
    expected = {"DB_PASSWORD": "[REDACTED:password]", "USER": "swordfish"}
    assert as_stored(value) == {"env": expected, "[REDACTED:token]": 1}


@pytest.mark.parametrize(
    "show",
    [
        "\n".join,
        lambda lines: "\n".join(lines[:-1]),
        lambda lines: "\n".join(lines[1:]),
        lambda lines: "\n".join(f"{number}\t{line}" for number, line in enumerate(lines)),
        lambda lines: [f"+{line}" for line in lines],
        lambda lines: json.dumps({"private_key": "\n".join(lines)}),
    ],
)
def test_a_private_key_however_it_is_shown(show):
    edge = "-----{} OPENSSH PRIVATE" + " KEY-----"
    masked = json.dumps(as_stored(show([edge.format("BEGIN"), *KEY_LINES, edge.format("END")])))
    assert [line for line in KEY_LINES if line[2:8] in masked] == []


def test_a_name_and_its_value_on_two_lines_of_a_patch():
    assert RANDOM not in as_stored(["+- name: DB_PASSWORD", f"+  value: {RANDOM}"])[1]


def test_escapes_and_broken_lines_hide_nothing():
    escaped = '{"a": "\\u0067' + TOKENS[0][1:] + '", "b": "ftp:\\/\\/u:swordfish@h"}'
    stored = Redactor().lines(f'{escaped}\n{{"cut": "{TOKENS[0]}\n'.encode())
    assert RANDOM.encode() not in stored
    assert b"swordfish" not in stored


def test_false_alarms_in_the_standard_library():
    root = Path(sysconfig.get_path("stdlib"))
    files = [
        *root.glob("*.py"),
        *(f for name in ("email", "http", "urllib") for f in root.glob(f"{name}/*.py")),
    ]
    code = b"\n".join(file.read_bytes() for file in files)
    assert code.count(b"\n") > 100_000
    # The one is a password in an example.
    assert {code[start:end] for start, end, _ in find_secrets(code)} <= {b"geheim$parole"}


TEXTS = st.text(max_size=30)


@given(TEXTS, st.sampled_from(TOKENS), TEXTS, st.booleans())
def test_a_token_is_masked_wherever_it_stands(before, token, after, in_ascii):
    masked = as_stored([{"text": f"{before} {token} {after}"}], ensure_ascii=in_ascii)
    assert token[-12:] not in masked[0]["text"]


@given(st.binary(max_size=200))
def test_any_bytes_keep_their_lines(data):
    assert Redactor().lines(data + b"\n").count(b"\n") == data.count(b"\n") + 1


@given(TEXTS, st.text(min_size=6, max_size=30), TEXTS, st.booleans())
def test_forgotten_text_is_found_in_any_spelling(before, text, after, in_ascii):
    marks = fingerprints(text)
    assert "[forgotten]" in as_stored(before + text + after, marks, ensure_ascii=in_ascii)
    assert "[forgotten]" in as_stored(json.dumps(before + text + after), marks)
