"""The git objects that a squash or a rebase left behind, kept as the payload of its landing.

With them, a clone that never had the pull request's branch can verify the derivation again.
"""

import hashlib
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence

from pensieve.core.lossless import as_bytes, as_text
from pensieve.core.redaction.secrets import find_secrets
from pensieve.evidence.forge.results import Verdict
from pensieve.evidence.forge.workbench import Workbench
from pensieve.evidence.format.records import MOST_PAYLOAD_BYTES
from pensieve.evidence.verify.problems import short

MEDIA_TYPE = "application/x-git-packed-objects"
_HEADER = struct.Struct(">4sII")
_MOST_BYTES = MOST_PAYLOAD_BYTES // 2


def pack_sources(
    bench: Workbench, verdicts: Sequence[Verdict], judged: Callable[[str], Verdict]
) -> tuple[bytes | None, list[str]]:
    """Returns the pack, and a note for each commit whose sources had to be left out."""
    kept: dict[str, int] = {}
    notes = []
    for verdict in verdicts:
        if verdict.relation == "merge-of" or not verdict.sources:
            continue
        sizes = bench.sizes(_objects(bench, verdict, judged))
        if sum((kept | sizes).values()) > _MOST_BYTES:
            reason = f"they have over {_MOST_BYTES // 2**20} MB"
        elif any(any(find_secrets(content)) for _, _, content in bench.objects(sizes)):
            reason = "they seem to hold a secret"
        else:
            kept |= sizes
            continue
        notes.append(
            f"The sources of {short(verdict.sha)} were not kept, since {reason}. "
            "To verify it later, fetch its pull request's ref."
        )
    if not kept:
        return None, notes
    # Without deltas, so that any number of packs can be read as one.
    asked = ("pack-objects", "--stdout", "-q", "--window=0", "--depth=0", "--no-reuse-delta")
    return as_bytes(bench.git(*asked, lines=kept)), notes


def unpack(bench: Workbench, packs: Iterable[bytes]) -> None:
    """Git names each object by its content, so a pack cannot pass one off as another."""
    digest = hashlib.new(bench.object_format)
    whole = [each for each in packs if len(each) > _HEADER.size + digest.digest_size]
    if count := sum(_HEADER.unpack_from(each)[2] for each in whole):
        joined = _HEADER.pack(b"PACK", 2, count % 2**32)
        joined += b"".join(each[_HEADER.size : -digest.digest_size] for each in whole)
        digest.update(joined)
        bench.git("index-pack", "--stdin", stdin=as_text(joined + digest.digest()))


def _objects(bench: Workbench, verdict: Verdict, judged: Callable[[str], Verdict]) -> list[str]:
    """Files come only where the check needs them: a draft's may hold what was taken out later."""
    needs = dict(_needs(verdict, judged, set()))
    present = bench.commits(needs)
    if not (commits := bench.commits(bench.between(present, [verdict.sha]))):
        return []
    with_files = {sha for sha in commits if needs.get(sha)}
    for sha in list(with_files):
        parents = commits[sha].parents
        if needs[sha] == "diff":
            with_files.update(parents)
            if parents[1:]:
                with_files.update(bench.git("merge-base", "--all", *parents).split())
    edge = {sha for each in commits.values() for sha in each.parents} - commits.keys()
    had = [f"{sha}^{{tree}}" for sha in (verdict.sha, *edge)]
    wanted = bench.sizes(commits[sha].tree for sha in with_files if sha in commits)
    lines = [*wanted, *(f"^{each}" for each in had)]
    files = bench.git("rev-list", "--objects", "--no-object-names", "--stdin", lines=lines)
    return [*commits, *files.split()]


def _needs(
    verdict: Verdict, judged: Callable[[str], Verdict], seen: set[str]
) -> Iterator[tuple[str, str]]:
    """Each source, with "diff" if it is compared with its parents, or "tree" if it is merged."""
    for sha in () if verdict.relation == "merge-of" else verdict.sources:
        if sha in seen:
            continue
        seen.add(sha)
        source = judged(sha)
        is_sealed = any(each.commit and each.commit.sha == sha for each in source.segments)
        if verdict.relation != "squashed-from":
            need = "" if is_sealed else "diff"
        elif not is_sealed and (source.relation or (source.rule or "").startswith("policy:")):
            need = "diff"
        else:
            need = "tree" if sha == verdict.sources[-1] else ""
        if need or verdict.relation == "squashed-from":
            yield sha, need
        if not is_sealed:
            yield from _needs(source, judged, seen)
