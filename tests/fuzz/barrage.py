"""Sends both servers the requests that schemathesis makes of their OpenAPI documents.

    python -m barrage [--examples N] [--seed N] [--postgres] [--only REGEX]

Routes open editors, edit agents' settings, start commands, and read any folder or URL that they are
given. So this runs with only loopback, in a root where only the scratch folder can be written and
no home but its own exists. On top of that, `pinned` keeps every path and URL to our own.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import quote, unquote

from entrances import rpc
from planted import API, daemon_site, member_with_a_tool, team_site

from pensieve.core.settings import Settings

from broker_support import recording
from databases import running_postgres
from rig import sandbox
from support import ROOT, Cli
from team_server import TeamServer

LEFT_OUT = {
    "POST /api/v1/stop": "It would end the run.",
    "GET /api/v1/events": "Its answer has no end.",
    "POST /api/v1/release/check": "It asks GitHub.",
    "POST /api/v1/models/use": "It downloads a model, or sends text to a server.",
    "POST /api/v1/work/use": "It chooses a command to run, or downloads a model.",
}
FIXED = {"open": False, "vectors": False, "command": [], "environment": {}, "wait": 0.2}
"""In their order, these would open a terminal, download a model, start a program, and stall."""
URLS = ("url", "document_url", "token_url", "issuer", "redirect_uri")
HARMLESS_SETTINGS = """appearance editor chunk_chars sweep_depth exclude exclude_files scopes
    default_scope file_types long_lived_branches off_map disabled ticket_repos""".split()
"""The others name commands, hosts and models, or switch them on."""
ODD = {
    str: ["", " ", "\0", "a\0b", "\ud800", "%", "*", "\n", "-1", "9" * 30, "é" * 3000, "9999y"],
    int: [0, -1, 2**31, 2**63, -(2**63) - 1, 10**30],
    float: [0.0, -1.0, 1e308],
}
_SYSTEM = "usr bin sbin lib lib64 etc/passwd etc/group etc/hosts etc/ssl etc/alternatives".split()


def confine(folder):
    """Change this process's root. It must be in a mount namespace of its own."""
    root, seen = folder / "root", [*(Path("/", each) for each in _SYSTEM), ROOT / "src"]
    seen += [ROOT / "tests", Path(sys.base_prefix), Path(sys.prefix), Path("/etc/ld.so.cache")]
    mounts = [("rbind,ro", each) for each in dict.fromkeys(seen) if each.exists()]
    for how, path in [*mounts, ("rbind", Path("/dev")), ("rbind", Path("/proc")), ("bind", folder)]:
        (inside := root / path.relative_to("/")).parent.mkdir(parents=True, exist_ok=True)
        if not inside.exists():
            inside.mkdir() if path.is_dir() else inside.touch()
        subprocess.run(["mount", "-o", how, path, inside], check=True)
    # No editor, terminal or agent of this machine's is found.
    (programs := folder / "programs").mkdir()
    for name in ("git", "sh"):
        (programs / name).symlink_to(shutil.which(name))
    os.environ["PATH"] = str(programs)
    os.chroot(root)
    os.chdir(folder)


def pinned(value, home, url, name=""):
    if name in FIXED:
        return FIXED[name]
    if isinstance(value, dict):
        return {key: pinned(each, home, url, key) for key, each in value.items()}
    if isinstance(value, list):
        return [pinned(each, home, url, name) for each in value]
    if not isinstance(value, str):
        return value
    if "://" in value or (name in URLS and value):
        return url
    value = re.sub(r"(?<![^/])\.\.(?![^/])", "up", value)
    return re.sub(rf"^(\s*(?:repos/|files/)?)(?!{re.escape(home)})(?:/|~)", rf"\1{home}/", value)


def mixed(value, names, chance, name=""):
    """Random ids name nothing, so some become real ones. A few values become awkward ones."""
    if isinstance(value, dict):
        return {key: mixed(each, names, chance, key) for key, each in value.items()}
    if isinstance(value, list):
        return [mixed(each, names, chance, name) for each in value]
    if type(value) in ODD and chance.random() < 0.12:
        return chance.choice(ODD[type(value)])
    return chance.choice(names[name]) if name in names and chance.random() < 0.7 else value


def real_names(site, route):
    """By argument, what a request may well have in it."""
    kinds = {"memory|api/pages": "page", "tables|ports": "table", "/files": "file"}
    kinds |= {"evidence": "run", "access|workspace": "member", "": "sources"}
    kind = next(each for pattern, each in kinds.items() if re.search(pattern, route))
    things = [site.things[kind]] if kind in site.things else site.things.values()
    names = [name for each in things for name in each.names]
    named = dict.fromkeys("id title path run digest tool file place session thread".split(), names)
    named |= dict.fromkeys(("repo", "cwd", "folder", "source", "sources", "paths"), names[:6])
    named |= {"scope": ["all", "own", "auto"], "since": ["3d"], "until": ["today"]}
    named |= {"tableId": ["Costs"], "field": ["ledger", "cost"], "key": ["ledger", "cost"]}
    named |= {"q": ["ledger"], "person": ["you", "pat@example.invalid"]}
    return named | {"name": ["ledger"], "account": ["bob"], "state": ["all", "closed"]}


def document_of(site):
    """The server's own, with a route for each method of Tables and Files."""
    document = site.owner.get("/openapi.json").json()
    for spec in rpc(site.owner, "/rpc", "agent.sdk.specs").json()["result"]["specs"]:
        name = spec["toolId"]
        spec = json.loads(json.dumps(spec).replace("#/$defs/", f"#/components/schemas/{name}"))
        document["components"]["schemas"] |= {name + k: v for k, v in spec["types"].items()}
        for method in spec["methods"] if name in ("tables", "files") else ():
            takes, gives = (
                {"content": {"application/json": {"schema": method[each]}}}
                for each in ("params", "result")
            )
            failure = document["paths"][f"{API}/about"]["get"]["responses"]["default"]
            operation = {
                "requestBody": takes | {"required": True},
                "responses": {"200": gives | {"description": ""}, "default": failure},
            }
            path = f"{API}/workspace/services/{name}/{method['name']}"
            document["paths"][path] = {"post": operation}
    return document


def cases_of(operation, examples, seed):
    import hypothesis
    import schemathesis

    made, modes = [], schemathesis.GenerationMode
    takes_input = operation.body or list(operation.iter_parameters())
    for mode, count in (modes.POSITIVE, examples), (modes.NEGATIVE, examples // 4):
        only_make = {"phases": [hypothesis.Phase.generate], "database": None, "deadline": None}
        only_make["suppress_health_check"] = list(hypothesis.HealthCheck)

        @hypothesis.seed(seed)
        @hypothesis.settings(max_examples=max(count, 1), **only_make)
        @hypothesis.given(operation.as_strategy(generation_mode=mode))
        def make(case):
            made.append(case)

        try:
            if mode is modes.POSITIVE or (takes_input and count):
                make()
        except (hypothesis.errors.Unsatisfiable, schemathesis.core.control.SkipTest):
            assert mode is modes.NEGATIVE, operation.label
    return made


def prepared(case, names, chance, home, url):
    def in_url(value):
        if isinstance(value, list):
            return list(map(in_url, value))
        return value.encode(errors="replace").decode() if isinstance(value, str) else value

    case.path_parameters = {k: unquote(str(v)) for k, v in case.path_parameters.items()}
    case.headers = {k: v for k, v in case.headers.items() if k.lower() != "authorization"}
    for part in ("path_parameters", "query", "body"):
        if isinstance(value := getattr(case, part), dict | list):
            value = mixed(value, names, chance)
            if part == "body" and case.operation.label == f"PATCH {API}/settings":
                given = value.values() if isinstance(value, dict) else value
                value = {chance.choice(HARMLESS_SETTINGS): each for each in given}
                assert value.keys() <= Settings.model_fields.keys()
            setattr(case, part, pinned(value, home, url))
    case.query = {name: in_url(each) for name, each in case.query.items()}
    steps = case.path_parameters
    if "/connections/" in case.path and steps:
        # A connector's name alone would have its service contacted.
        steps["name"] = chance.choice(["tracker", f"x{steps['name']}"])
    case.path_parameters = {
        k: quote(in_url(str(v)), safe="").replace(".", "%2E") or "x" for k, v in steps.items()
    }
    # A new one, which schemathesis does not compare with what it made.
    parts = ("path_parameters", "query", "headers", "body", "media_type")
    return case.operation.Case(**{each: getattr(case, each) for each in parts})


def bombard(site, log, home, url, examples, seed, only):
    """Return how many requests had each status, and the failures."""
    import requests
    import schemathesis
    from schemathesis.checks import CHECKS, load_all_checks
    from schemathesis.core.failures import FailureGroup

    load_all_checks()
    wanted = ["not_a_server_error", "status_code_conformance", "content_type_conformance"]
    checks = CHECKS.get_by_names([*wanted, "response_schema_conformance"])
    schema = schemathesis.openapi.from_dict(document_of(site))
    operations = [each.ok() for each in schema.get_all_operations()]
    # What destroys the planted things goes last.
    operations.sort(key=lambda e: (e.method != "get", bool(re.search(_DESTROYS, e.label))))
    workload, statuses, failures = site.workload_token("ci:gate", "forge"), {}, {}
    session, logged = requests.Session(), 0
    for operation in operations:
        if (label := operation.label) in LEFT_OUT or not re.search(only, label):
            continue
        chance, names = random.Random(f"{seed} {label}"), real_names(site, label)
        if is_for_workloads := re.search("evidence/log|POST .*evidence/records", label):
            workload = site.workload_token("ci:gate", "forge")
        headers = {"Authorization": f"Bearer {workload if is_for_workloads else site.token}"}
        for case in cases_of(operation, examples, seed):
            try:
                case = prepared(case, names, chance, home, url)
                reply = case.call(site.url, session, headers, timeout=120)
                statuses[reply.status_code] = statuses.get(reply.status_code, 0) + 1
                # The server at our URL speaks no protocol, and 502 is the answer that says so.
                is_upstream = reply.status_code == 502 and "server_failed" in reply.text
                case.validate_response(reply, checks=checks[is_upstream:])
            except FailureGroup as group:
                asked = f"{reply.request.url[:300]} {reply.request.body!s:.300}"
                for each in group.exceptions:
                    found = f"{asked}\n{each.message[:300]}\n{reply.text[:300]}"
                    failures.setdefault(f"{label}: {each.title} ({reply.status_code})", found)
            except Exception as error:
                failures[f"{label}: {type(error).__name__}"] = f"{case!a:.500}\n{error!s:.300}"
        news, logged = (text := log.read_text(errors="replace"))[logged:], len(text)
        if "Traceback" in news:
            failures[f"{label}: a traceback in the log"] = news[-1500:]
    return {"statuses": statuses, "failures": failures}


_DESTROYS = re.compile("DELETE|delete|remove|forget|purge|rename|setup|settings|switch|/server")


def run(folder, *options):
    """In `rig.sandbox`, which would try again if this raised."""
    try:
        return _run(folder, *options)
    except Exception:
        return {"statuses": {}, "failures": {"The run broke off": traceback.format_exc()}}


def _run(folder, server, examples, seed, only="", on_postgres=False):
    with ExitStack() as stack:
        database = ""
        if on_postgres:
            database = stack.enter_context(stack.enter_context(running_postgres()).database())
        outside = os.open("/", os.O_RDONLY)
        confine(folder)
        # Stopping PostgreSQL takes its programs.
        stack.callback(lambda: (os.fchdir(outside), os.chroot(".")))
        home, service = folder / "home", stack.enter_context(recording())
        if server == "daemon":
            stack.callback((cli := Cli(home)).run, "stop")
            site, log = stack.enter_context(closing(daemon_site(cli))), cli.data / "pensieve.log"
        else:
            team = stack.enter_context(TeamServer(home, database, "--rate", "0"))
            site, log = stack.enter_context(closing(team_site(team))), team.log
            site.things["member"] = member_with_a_tool(site, service)
        return bombard(site, log, str(home), service.url, examples, seed, only)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("servers", nargs="*", default=["daemon", "team"])
    parser.add_argument("--examples", type=int, default=100, help="for each route")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--only", default="", help="a pattern of routes, such as 'GET .*memory'")
    parser.add_argument("--postgres", action="store_true", help="for the team's server")
    asked, has_failed = parser.parse_args(), False
    from barrage import run

    for server in asked.servers:
        with tempfile.TemporaryDirectory() as folder:
            os.chmod(folder, 0o755)
            options = server, asked.examples, asked.seed, asked.only, asked.postgres
            result = sandbox.call(run, Path(folder), *options, seconds=None)
        print(
            f"{server}, seed {asked.seed}: {dict(sorted(result['statuses'].items()))}", flush=True
        )
        for title, details in result["failures"].items():
            has_failed = True
            print(f"\n{title}\n{details}".encode(errors="replace").decode(), flush=True)
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
