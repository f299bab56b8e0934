"""`evidence token`, `evidence enrol` and `evidence trust`."""

import json
from argparse import Namespace

import msgspec

from pensieve.cli.evidence_sink import admin_calls, local_daemon, place_for
from pensieve.cli.terminal import harmless, minute, print_json, print_table, report, styled, tell
from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.evidence.remote.finding import TOKEN, read_text


def token(arguments: Namespace) -> None:
    from pensieve.evidence.ports import Role
    from pensieve.evidence.remote.sink import RemoteSink

    with RemoteSink(
        place_for(arguments),
        Role(arguments.role) if arguments.role else None,
        local_daemon(arguments),
        identity=arguments.identity,
        repositories=arguments.repository,
    ) as sink:
        made = msgspec.to_builtins(sink.token())
    report(arguments, made, made["token"])
    if not arguments.json:
        until = minute(made["expires_at"])
        tell(f"It is {made['identity']}, a {made['role']} {_reach(made)}, until {until}.")


def enrol(arguments: Namespace) -> None:
    made = admin_calls(arguments).enrol(
        arguments.identity,
        role=arguments.role,
        repositories=arguments.repository,
        expires=arguments.expires,
    )
    report(arguments, made, made["credential"])
    if not arguments.json:
        tell(
            f"It makes {made['identity']} a {made['role']} {_reach(made)}. Give it to that "
            f"workload as {TOKEN}. It is not shown again."
        )


def list_enrolments(arguments: Namespace) -> None:
    listed = admin_calls(arguments).enrolments()
    if arguments.json:
        print_json(listed)
        return
    rows: list[tuple[object, ...]] = [
        (
            *(
                each["id"],
                each["identity"],
                each["role"],
                ", ".join(each["repositories"] or ["all"]),
            ),
            *(minute(each[time]) if each[time] else "never" for time in ("used_at", "expires_at")),
        )
        for each in listed["enrolments"]
    ]
    print_table(("ID", "IDENTITY", "ROLE", "REPOSITORIES", "LAST USED", "EXPIRES"), rows, (3,))
    if not rows:
        print("There are no enrolments. `pensieve evidence enrol create IDENTITY` makes one.")


def revoke(arguments: Namespace) -> None:
    calls = admin_calls(arguments)
    listed = calls.enrolments()["enrolments"]
    found = [each for each in listed if arguments.id in (each["id"], each["identity"])]
    # What was typed is not repeated, since it may be the credential itself.
    if not found:
        raise NotFoundError("No enrolment has that id or identity. `evidence enrol list` has them.")
    if len(found) > 1:
        ids = ", ".join(each["id"] for each in found[:10])
        raise InvalidRequestError(f"{len(found)} enrolments have that identity. Give an id: {ids}.")
    calls.revoke_enrolment(found[0]["id"])
    report(arguments, {"revoked": found[0]["id"]}, f"{found[0]['identity']} is revoked.")


def trust(arguments: Namespace) -> None:
    claims: dict[str, list[str]] = {}
    for each in arguments.claim:
        name, _, pattern = each.partition("=")
        if not (name and pattern):
            raise InvalidRequestError(f"--claim takes NAME=PATTERN, not {each[:80]!r}.")
        claims.setdefault(name, []).append(pattern)
    try:
        jwks = arguments.jwks and json.loads(read_text(arguments.jwks, "The JWKS"))
    except (ValueError, RecursionError) as error:
        raise InvalidRequestError(f"{arguments.jwks} is not JSON: {error}.") from None
    rule = admin_calls(arguments).add_trust_rule(
        *(arguments.name, arguments.provider, arguments.identity, claims),
        issuer=arguments.issuer,
        audience=arguments.audience,
        role=arguments.role,
        repositories=arguments.repository,
        job_claims=arguments.job_claim,
        jwks=jwks,
    )
    said = f"Jobs that match get tokens as {rule['identity']}#JOB."
    report(arguments, rule, f"{said} Their OIDC tokens need the audience {rule['audience']}.")


def list_rules(arguments: Namespace) -> None:
    listed = admin_calls(arguments).trust_rules()
    if arguments.json:
        print_json(listed)
        return
    for each in listed["rules"]:
        is_own = each["provider"] in ("github", "gitlab") and not each["repositories"]
        reach = "in its own repository" if is_own else _reach(each)
        print(
            styled(each["name"], "bold"), harmless(f"{each['identity']}, a {each['role']} {reach}")
        )
        keys = ", with pasted keys" * bool(each["jwks"])
        print(styled(f"  from {each['issuer']} for {each['audience']}{keys}", "dim"))
        for name, patterns in each["claims"].items():
            print(harmless(f"  {name} = {' or '.join(patterns)}"))
    if not listed["rules"]:
        print("There are no trust rules. `pensieve evidence trust add --help` says how to add one.")


def distrust(arguments: Namespace) -> None:
    admin_calls(arguments).remove_trust_rule(arguments.name)
    report(arguments, {"removed": arguments.name}, f"The rule {arguments.name} is removed.")


def _reach(grant: dict[str, list[str] | None]) -> str:
    named = [each for each in grant["repositories"] or () if each != "*"]
    return f"in {', '.join(named) or 'every repository'}"
