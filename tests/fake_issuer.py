"""An issuer of OIDC tokens on loopback, with the claims that three real ones document."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

# https://docs.github.com/en/actions/reference/security/oidc
GITHUB = {
    "sub": "repo:Acme/shop:ref:refs/heads/main",
    "repository": "Acme/shop",
    "repository_id": "74",
    "repository_owner": "Acme",
    "repository_owner_id": "65",
    "run_id": "9001",
    "run_attempt": "1",
    "check_run_id": "555",
    "ref": "refs/heads/main",
    "event_name": "push",
    "workflow_ref": "Acme/shop/.github/workflows/ci.yml@refs/heads/main",
    "job_workflow_ref": "Acme/gates/.github/workflows/landing.yml@refs/heads/main",
}
# https://docs.gitlab.com/ci/secrets/id_token_authentication/
GITLAB = {
    "sub": "project_path:acme/web/shop:ref_type:branch:ref:main",
    "namespace_id": "72",
    "namespace_path": "acme/web",
    "project_id": "20",
    "project_path": "acme/web/shop",
    "pipeline_id": "574",
    "job_id": "302",
    "ref": "main",
    "ref_protected": "true",
    "runner_id": 1,
    "groups_direct": ["acme", "acme/web"],
}
# https://kubernetes.io/docs/reference/access-authn-authz/service-accounts-admin/
KUBERNETES = {
    "sub": "system:serviceaccount:agents:worker",
    "kubernetes.io": {
        "namespace": "agents",
        "pod": {"name": "worker-0", "uid": "0d8b260e-ef0e-45fb-be8e-ff44f97722e8"},
        "serviceaccount": {"name": "worker", "uid": "e6a8680e-d103-4cce-80ea-03acbbeacf7d"},
    },
}
REQUEST_TOKEN = "the runner's own"


class FakeIssuer(ThreadingHTTPServer):
    """`canned` has a status, headers and a body for any path that is to misbehave."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.requests, self.canned, self.job = [], {}, GITHUB
        self.rotate()

    def rotate(self):
        self.key = rsa.generate_private_key(65537, 2048)
        self.key_id = f"key-{id(self.key)}-{time.time_ns()}"

    def jwks(self):
        public = jwt.algorithms.RSAAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
        return {"keys": [public | {"kid": self.key_id, "use": "sig", "alg": "RS256"}]}

    def token(self, claims, audience, **changes):
        now = int(time.time())
        usual = {"iss": self.url, "aud": audience, "iat": now, "nbf": now, "exp": now + 300}
        said = {name: each for name, each in (usual | claims | changes).items() if each is not None}
        return jwt.encode(said, self.key, "RS256", {"kid": self.key_id})

    def job_environment(self):
        """What GitHub gives a job that has `id-token: write`."""
        return {
            "GITHUB_ACTIONS": "true",
            "ACTIONS_ID_TOKEN_REQUEST_URL": f"{self.url}/idtoken?api-version=2.0",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN": REQUEST_TOKEN,
        }

    def answer(self, target, authorization):
        path, query = urlsplit(target)[2:4]
        self.requests.append((path, authorization))
        if path in self.canned:
            return self.canned[path]
        if path == "/.well-known/openid-configuration":
            return 200, {}, {"issuer": self.url, "jwks_uri": f"{self.url}/.well-known/jwks"}
        if path == "/.well-known/jwks":
            return 200, {}, self.jwks()
        if path == "/idtoken" and authorization == f"Bearer {REQUEST_TOKEN}":
            return 200, {}, {"value": self.token(self.job, parse_qs(query)["audience"][0])}
        return 404, {}, {}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, headers, body = self.server.answer(self.path, self.headers["Authorization"])
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def running_issuer(tls=None):
    with FakeIssuer(tls) as issuer:
        threading.Thread(target=issuer.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield issuer
        finally:
            issuer.shutdown()
