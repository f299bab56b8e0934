"""Builds an examiner on the store or the server that a command means."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.core.paths import DataFolder, real
from pensieve.evidence.ports import Role
from pensieve.evidence.remote.finding import Place, local_store, read_text
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.head import Head
from pensieve.evidence.verify.stored.source import Progress, open_stored
from pensieve.evidence.verify.trust import Trust
from pensieve.evidence.witnesses import Witness, Witnesses


@contextmanager
def examining(
    place: Place, store: str | None, data: DataFolder, trust: Trust, progress: Progress
) -> Iterator[Examiner]:
    """A store that is named comes before a server, and the daemon is never asked."""
    with ExitStack() as stack:
        if place.url and not store:
            from pensieve.evidence.remote.sink import RemoteSink

            server = stack.enter_context(RemoteSink(place, Role.READER))
            examiner = Examiner(server, trust, place=place.url, progress=progress)
        else:
            log = stack.enter_context(open_stored(store := store_of(store, data), data, progress))
            examiner = Examiner(log, trust, damage=log.damage, place=store, progress=progress)
        yield examiner
        examiner.remember()


def store_of(named: str | None, data: DataFolder) -> str:
    """With none named, it is the one that this machine's daemon would serve."""
    if named and "://" not in named and not os.path.isdir(real(named)):
        raise NotFoundError(f"{named} is not a folder, or s3://BUCKET/PREFIX.")
    place = named or local_store(data, os.environ)
    return place if "://" in place else real(place)


def trust_of(keys: Sequence[str], checkpoints: Sequence[str], data: DataFolder) -> Trust:
    return Trust(keys, [_witness(each) for each in checkpoints], Witnesses(data))


def _witness(path: str) -> Witness:
    if not Head.read(sealed := read_text(path, "The checkpoint").encode(errors="replace")):
        raise InvalidRequestError(f"{path} is not a checkpoint. --save-checkpoint writes one.")
    return Witness(path, sealed)
