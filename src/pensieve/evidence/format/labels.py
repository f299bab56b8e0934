"""What a record is looked up by. Its statement lists these, so a log can be searched alone."""

from collections.abc import Iterator

from pensieve.evidence.format import bodies
from pensieve.evidence.format.canonical import digest_of
from pensieve.evidence.format.records import COLLECTED_KINDS, Record


def labels_of(record: Record) -> tuple[str, ...]:
    return tuple(sorted({*_of_any(record), *_of_body(bodies.body_of(record), record)}))


def ref_label(repository: str | None, ref: str) -> str:
    return "ref:" + digest_of(f"{repository}\n{ref}".encode())


def nonce_label(authorization: bodies.Authorization) -> str:
    return f"nonce:{authorization.nonce}"


def _of_any(record: Record) -> Iterator[str]:
    yield f"run:{record.run}"
    if record.kind not in COLLECTED_KINDS:
        yield f"kind:{record.kind}"
    if record.supersedes:
        yield f"supersedes:{record.supersedes}"


def _of_body(body: bodies.Body | None, record: Record) -> Iterator[str]:
    if isinstance(body, bodies.Custody | bodies.BreakGlass | bodies.Key) and body.authorization:
        yield nonce_label(body.authorization)
    match body:
        case bodies.SessionStart(session=str(session)):
            yield f"session:{session}"
        case (
            bodies.CommitEvidence(commit=bodies.Change() as change)
            | bodies.Derivation(commit=change)
        ):
            yield f"commit:{change.sha}"
            yield f"tree:{change.tree}"
            if change.patch_id:
                yield f"patch:{change.patch_id}"
        case bodies.Landing():
            yield ref_label(record.repository, body.ref)
            yield from (f"commit:{each.sha}" for each in body.commits)
        case bodies.ReleaseBundle():
            yield ref_label(record.repository, f"refs/tags/{body.tag}")
        case bodies.Finding() | bodies.BreakGlass():
            yield from (f"commit:{sha}" for sha in body.commits)
        case bodies.Custody():
            yield from (f"custody:{digest}" for digest in (*body.records, *body.payloads))
