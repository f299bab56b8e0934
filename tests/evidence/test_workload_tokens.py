"""Which credentials give a workload token, and what it then grants."""

import re
import time
from contextlib import closing

import jwt
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensieve.core.database import open_database
from pensieve.core.errors import (
    ConflictError,
    ForbiddenError,
    InvalidRequestError,
    UnauthorizedError,
    UnreachableError,
)
from pensieve.core.paths import DataFolder
from pensieve.core.redaction.secrets import find_secrets
from pensieve.core.redaction.spans import masked
from pensieve.core.vault import Vault
from pensieve.evidence.access import issuers
from pensieve.evidence.access.exchange import Exchange
from pensieve.evidence.access.providers import forge_of
from pensieve.evidence.access.rules import TrustRule, completed, matches
from pensieve.evidence.access.tokens import LIFE_SECONDS
from pensieve.evidence.format.refusals import RefusedError
from pensieve.evidence.ports import Role
from pensieve.evidence.wire import TokenRequest

from evidence_support import REPOSITORY, SECRET
from fake_issuer import GITHUB, GITLAB, KUBERNETES, running_issuer

SINK = "https://pensieve.example"
DISCOVERY = "/.well-known/openid-configuration"


class Desk:
    """An exchange with a clock that a test moves."""

    def __init__(self, database, folder):
        self.now = time.time()
        self.inner = Exchange(database, Vault(DataFolder(folder), database, SECRET), self.clock)
        self.register, self.grant_of, self.close = (
            self.inner.register,
            self.inner.grant_of,
            self.inner.close,
        )

    def clock(self):
        return self.now

    def exchange(self, credential, **asked):
        return self.inner.exchange(credential, TokenRequest(**asked))

    def trust(self, issuer, /, **fields):
        self.register.trust(rule_of(**{"issuer": issuer.url} | fields), "person:root")


def rule_of(**fields):
    usual = {"name": "shop", "provider": "github", "identity": "ci:shop"}
    usual |= {"claims": {"repository": ["Acme/*"]}}
    return completed(msgspec.convert(usual | fields, TrustRule), SINK)


@pytest.fixture(scope="module")
def shared_database(tmp_path_factory):
    engine = open_database(str(tmp_path_factory.mktemp("access") / "pensieve.db"))
    yield engine
    engine.dispose()


@pytest.fixture
def desk(shared_database, tmp_path):
    with closing(Desk(shared_database, tmp_path)) as opened:
        yield opened
        for rule in opened.register.rules().values():
            opened.register.distrust(rule.name)


@pytest.fixture(scope="module")
def shared_issuer():
    with running_issuer() as issuer:
        yield issuer


@pytest.fixture
def issuer(shared_issuer):
    shared_issuer.requests, shared_issuer.canned = [], {}
    return shared_issuer


def test_an_enrolment_and_a_rule_are_kept_and_revoked(database, tmp_path, issuer):
    with closing(Desk(database, tmp_path)) as desk:
        spelt = ["git@github.com:Acme/shop.git"]
        made, credential = desk.register.enrol("agent:büro-7", Role.COLLECTOR, spelt, "person:root")
        token = desk.exchange(credential)
        assert (token.identity, token.repositories) == ("agent:büro-7", [REPOSITORY])
        assert desk.grant_of(token.token)[:3] == (
            "agent:büro-7",
            "collector",
            {REPOSITORY},
        )
        [listed] = desk.register.enrolments()
        assert (listed.id, listed.created_by, bool(listed.used_at)) == (
            made.id,
            "person:root",
            True,
        )
        desk.register.revoke(made.id)
        assert desk.grant_of(token.token) is None
        with pytest.raises(UnauthorizedError, match="revoked"):
            desk.exchange(credential)

        desk.trust(issuer)
        token = desk.exchange(issuer.token(GITHUB, SINK))
        with pytest.raises(ConflictError):
            desk.trust(issuer)
        assert desk.grant_of(token.token)
        desk.register.distrust("shop")
        desk.trust(issuer)
        assert desk.grant_of(token.token) is None


def test_a_token_is_short_lived_and_cannot_renew_itself(desk):
    _, credential = desk.register.enrol("forge:shop", Role.FORGE, None, "", desk.now + 3600)
    first = desk.exchange(credential)
    desk.now += LIFE_SECONDS - 10
    narrower = desk.exchange(first.token, role=Role.READER, repositories=[REPOSITORY])
    assert (narrower.expires_at, narrower.role) == (first.expires_at, "reader")
    with pytest.raises(ForbiddenError):
        desk.exchange(narrower.token, role=Role.FORGE)
    assert desk.exchange(narrower.token, repositories=["*"]).repositories == [REPOSITORY]
    desk.now += 10
    assert desk.grant_of(first.token) is None
    with pytest.raises(UnauthorizedError, match="expired"):
        desk.exchange(first.token)
    desk.now += 3600 - LIFE_SECONDS - 1
    last = desk.exchange(credential)
    desk.now += 1
    assert desk.grant_of(last.token) is None
    with pytest.raises(UnauthorizedError):
        desk.exchange(credential)


def test_a_request_cannot_widen_a_credential(desk):
    _, credential = desk.register.enrol("agent:a", Role.COLLECTOR, [REPOSITORY], "")
    for asked in ({"identity": "agent:b"}, {"role": Role.READER}, {"role": Role.FORGE}):
        with pytest.raises(ForbiddenError):
            desk.exchange(credential, **asked)
    with pytest.raises(RefusedError) as refusal:
        desk.exchange(credential, repositories=["github.com/acme/payroll"])
    assert refusal.value.code == "foreign_repository"
    for other in (credential[:-1], credential + "0", "", "eyJ", "a.b.c"):
        with pytest.raises(UnauthorizedError):
            desk.exchange(other)


def test_an_agent_that_prints_its_credentials_puts_neither_on_record(desk):
    _, credential = desk.register.enrol("agent:a", Role.COLLECTOR, None, "")
    for secret in credential, desk.exchange(credential).token:
        text = f"it is {secret} today".encode()
        assert secret[-20:].encode() not in masked(text, find_secrets(text))


def test_only_the_sinks_own_signature_makes_a_token(desk):
    _, credential = desk.register.enrol("agent:a", Role.COLLECTOR, None, "")
    claims = jwt.decode(desk.exchange(credential).token, options={"verify_signature": False})
    for key, algorithm in (("k" * 64, "HS256"), (None, "none")):
        assert desk.grant_of(jwt.encode(claims, key, algorithm)) is None


@pytest.mark.parametrize(
    "identity", ["ada", "person:ada", "owner:ada", "sink:1", "ci:shop#1", "agent:", "agent:a\nb"]
)
def test_an_identity_is_never_a_persons_or_a_jobs(desk, identity):
    with pytest.raises(InvalidRequestError, match="workload's identity"):
        desk.register.enrol(identity, Role.COLLECTOR, None, "")


@pytest.mark.parametrize(
    ("provider", "iss", "claims", "pinned", "job", "repositories"),
    [
        (
            *("github", "https://token.actions.githubusercontent.com", GITHUB),
            {"repository_owner_id": ["65"], "job_workflow_ref": ["Acme/gates/*@refs/heads/main"]},
            *("Acme/shop/9001/1/555", [REPOSITORY]),
        ),
        (
            *("gitlab", "https://gitlab.com", GITLAB),
            {"namespace_path": ["acme/*"], "runner_id": ["1"], "groups_direct": ["acme"]},
            *("acme/web/shop/302", ["gitlab.com/acme/web/shop"]),
        ),
        (
            *("kubernetes", "https://kubernetes.default.svc.cluster.local", KUBERNETES),
            {"kubernetes.io/namespace": ["agents"], "sub": ["system:serviceaccount:*:worker"]},
            *("agents/worker-0/0d8b260e-ef0e-45fb-be8e-ff44f97722e8", None),
        ),
    ],
)
def test_each_provider_with_pasted_keys(
    desk, issuer, provider, iss, claims, pinned, job, repositories
):
    named = {"issuer": iss if provider == "kubernetes" else None}
    desk.trust(issuer, provider=provider, claims=pinned, jwks=issuer.jwks(), **named)
    token = desk.exchange(issuer.token(claims, [SINK], iss=iss))
    assert (token.identity, token.repositories) == (f"ci:shop#{job}", repositories)
    assert issuer.requests == []


def test_the_forge_of_an_issuer():
    assert forge_of("https://token.actions.githubusercontent.com/acme-corp") == "github.com"
    assert forge_of("https://token.actions.acme.ghe.com") == "acme.ghe.com"
    assert forge_of("https://git.acme.example/_services/token") == "git.acme.example"


@pytest.mark.parametrize(
    ("changes", "error", "said"),
    [
        ({"aud": "https://another.example"}, ForbiddenError, "aud is https://another.example"),
        ({"repository": "Acme-evil/shop"}, ForbiddenError, "repository is Acme-evil/shop"),
        ({"repository": None}, ForbiddenError, "repository is missing"),
        ({"repository": {"a": "Acme/shop"}}, ForbiddenError, "repository is missing"),
        ({"run_id": None}, ForbiddenError, "no claim run_id"),
        ({"exp": 1000}, UnauthorizedError, "expired"),
        ({"exp": None}, UnauthorizedError, "exp"),
        ({"nbf": 2**33}, UnauthorizedError, "not yet valid"),
        ({"iss": "http://127.0.0.1/nobody"}, UnauthorizedError, "No trust rule names"),
    ],
)
def test_oidc_tokens_that_are_refused(desk, issuer, changes, error, said):
    desk.trust(issuer)
    with pytest.raises(error, match=said):
        desk.exchange(issuer.token(GITHUB, SINK, **changes))


def test_only_the_issuers_key_signs(desk, issuer):
    desk.trust(issuer)
    claims = jwt.decode(issuer.token(GITHUB, SINK), options={"verify_signature": False})
    public = issuer.jwks()["keys"][0]["n"]
    forged = [jwt.encode(claims, public, "HS256"), jwt.encode(claims, None, "none")]
    with running_issuer() as other:
        other.key_id = issuer.key_id
        forged.append(other.token(claims, SINK))
        # A second cluster of the same name is believed for its own rule alone.
        desk.trust(issuer, name="other", claims={"repository": ["b/*"]}, jwks=other.jwks())
    for token in forged[:2]:
        with pytest.raises(UnauthorizedError, match="not signed"):
            desk.exchange(token)
    with pytest.raises(ForbiddenError):
        desk.exchange(forged[2])


def test_a_job_gets_the_rule_for_the_role_that_it_asks_for(desk, issuer):
    desk.trust(issuer)
    gate = {"repository": ["Acme/*"], "job_workflow_ref": ["Acme/gates/*"]}
    desk.trust(issuer, name="z", role="forge", identity="ci:gate", claims=gate, repositories=["*"])
    token = desk.exchange(issuer.token(GITHUB, SINK), role=Role.READER)
    assert (token.identity, token.repositories) == ("ci:gate#Acme/shop/9001/1/555", None)
    with pytest.raises(ForbiddenError, match="has the role collector"):
        desk.exchange(issuer.token(GITHUB, SINK, job_workflow_ref="Acme/shop/x"), role=Role.FORGE)


def test_keys_are_cached_and_follow_a_rotation(desk, issuer):
    desk.trust(issuer)
    old = issuer.token(GITHUB, SINK)
    assert desk.exchange(old).identity == desk.exchange(old).identity
    issuer.rotate()
    with pytest.raises(UnauthorizedError):
        desk.exchange(issuer.token(GITHUB, SINK))
    assert len(issuer.requests) == 2
    desk.now += issuers.ASKED_EVERY_SECONDS
    assert desk.exchange(issuer.token(GITHUB, SINK))
    with pytest.raises(UnauthorizedError):
        desk.exchange(old)
    desk.now += issuers.FRESH_SECONDS
    issuer.canned[DISCOVERY] = 503, {}, b""
    with pytest.raises(UnreachableError, match="could not be fetched"):
        desk.exchange(issuer.token(GITHUB, SINK))


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (lambda url: (302, {"Location": f"{url}/elsewhere"}, b""), "redirects"),
        (lambda url: (200, {}, b"<html>"), "no keys"),
        (lambda url: (200, {}, {"issuer": "x", "jwks_uri": f"{url}/elsewhere"}), "another issuer"),
        (lambda url: (200, {}, {"issuer": url, "jwks_uri": "elsewhere"}), "jwks_uri"),
    ],
)
def test_discovery_that_goes_wrong_is_an_outage(desk, issuer, answer, said):
    desk.trust(issuer)
    issuer.canned[DISCOVERY] = answer(issuer.url)
    with pytest.raises(UnreachableError, match=said):
        desk.exchange(issuer.token(GITHUB, SINK))
    assert issuer.requests == [(DISCOVERY, None)]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"claims": {}}, "anyone's jobs"),
        ({"claims": {"repository": ["Acme/*", "*"]}}, "anyone's jobs"),
        ({"claims": {"repository_owner": ["Acme*"]}}, "anyone's jobs"),
        ({"claims": {"job_workflow_ref": ["Acme/gates/*"]}}, "anyone's jobs"),
        ({"provider": "kubernetes"}, "Give the issuer"),
        ({"provider": "other", "issuer": "https://ci.example"}, "jobs apart"),
        ({"issuer": "http://ci.example"}, "https://"),
        ({"jwks": {"keys": [{"kty": "oct", "k": "c2VjcmV0"}]}}, "no public signing key"),
        ({"jwks": {"keys": [{"kty": "RSA", "n": 1}, 7]}}, "no public signing key"),
        ({"jwks": {"keys": [{"kty": "EC", "d": "AA"}]}}, "private key"),
        ({"repositories": ["shop"]}, "named in full"),
    ],
)
def test_rules_that_are_refused(fields, said):
    with pytest.raises(InvalidRequestError, match=said):
        rule_of(**fields)


@given(st.text("ab[]?!/\n", max_size=6), st.text("ab[]?!/*", max_size=6))
def test_only_a_star_is_special_in_a_pattern(value, pattern):
    plain = ".*".join(map(re.escape, pattern.split("*")))
    assert matches(value, pattern) == bool(re.fullmatch(plain, value, re.DOTALL))
    assert matches(pattern, pattern)
