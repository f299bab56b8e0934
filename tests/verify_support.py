"""Ways to tamper with evidence: in a real store, and as a sink that lies."""

import os
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pensieve.blobs.locked.opening import open_locked_store
from pensieve.evidence.format import bodies, merkle
from pensieve.evidence.format.canonical import digest_of
from pensieve.evidence.format.keys import Signer
from pensieve.evidence.format.labels import labels_of
from pensieve.evidence.format.log import Checkpoint, seal_checkpoint
from pensieve.evidence.format.records import Kind, parse_record, record_key
from pensieve.evidence.format.statements import Storage, Stored, seal_statement
from pensieve.evidence.ports import MOST_AT_ONCE, Entry, Fetched
from pensieve.evidence.sink.objects import ABSENT
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.reports import of_run, report_of
from pensieve.evidence.verify.stored.source import open_stored
from pensieve.evidence.verify.trust import Trust

from evidence_support import Script

SINK = "sink:forged"


def new_key():
    return Signer(os.urandom(32))


def faults(report):
    """The codes of its problems, but for the one that every folder has."""
    return sorted({each.code for each in report.problems} - {"folder-store"})


def verify_source(source, run="run-1", trust=None, **options):
    examiner = Examiner(source, trust or Trust(), **options)
    return report_of(examiner, of_run(examiner, run))


def verify_store(place, run="run-1", trust=None, data=None):
    with open_stored(str(place), data) as log:
        return verify_source(log, run, trust, damage=log.damage)


def reseal(lines):
    """An exported file of these lines, with the last one's digest mended."""
    body = b"".join(line + b"\n" for line in lines[:-1])
    return body + b'{"type":"end","digest":"%b"}\n' % digest_of(body).encode()


class Disk:
    """Does to a store what only the owner of its disk could."""

    def __init__(self, place, minio=None):
        self.store, self._minio = open_locked_store(str(place)), minio
        self._root = Path(place)
        if minio:
            self.bucket, _, self._prefix = place.removeprefix("s3://").partition("/")
            self._root = Path(minio._folder, "data", self.bucket, self._prefix)

    def keys(self, prefix):
        return [each.key for each in self.store.versions(prefix)]

    def version(self, key):
        return next(self.store.versions(key)).id

    def read(self, key):
        return self.store.get(key, self.version(key)).content

    def remove(self, key):
        shutil.rmtree(self._root / key) if self._minio else (self._root / key).unlink()

    def replace(self, key, content, **lock):
        """It keeps its version's id, which MinIO lets a client choose."""
        if not self._minio:
            return (self._root / key).write_bytes(content)
        version, events = self.version(key), self._minio.client.meta.events
        until = self.store.head(key, version).until
        self.remove(key)

        def choose(request, **_):
            request.url += f"?versionId={version}"

        lock = {"ObjectLockMode": "COMPLIANCE", "ObjectLockRetainUntilDate": until} | lock
        events.register("before-sign.s3.PutObject", choose)
        try:
            return self._minio.client.put_object(**self.where(key), Body=content, **lock)
        finally:
            events.unregister("before-sign.s3.PutObject", choose)

    def where(self, key):
        return {"Bucket": self.bucket, "Key": f"{self._prefix}/{key}"}


class Forgery:
    """A `Source` that signs whatever it is told to, as a sink in the wrong hands would."""

    def __init__(self, signer=None):
        self.signer, self.statements, self.objects = signer or new_key(), [], {}
        self._labels = []
        self.rotate(self.signer, is_first=True)

    def rotate(self, new, *, is_first=False, voucher=None):
        body = bodies.Key(key=new.public, previous_key=None if is_first else self.signer.public)
        name = f"key-{len(self.statements)}"
        script = Script(name, identity=SINK, signer=voucher or self.signer).add(Kind.KEY, body)
        self.signer = new
        return self.take(script.submissions)

    def take(self, submissions, *, signer=True, **claims):
        for each in submissions:
            record = parse_record(each.record)
            kept, payload = record.retention, record.payload
            fields = {
                "sink": SINK,
                "key_id": self.signer.id,
                "mechanism": "s3-object-lock-compliance",
                "conforming": True,
                "principal": record.identity,
                "address": "",
                "received_at": datetime.now(UTC),
                "record": Stored(each.digest, "1", kept.record_until),
                "record_signature": each.signature,
                "payload": payload and Stored(payload.digest, "1", kept.payload_until),
                "repository": record.repository,
                "labels": labels_of(record),
            }
            storage = Storage(**fields | claims)
            self.statements.append(
                seal_statement(storage, self.signer if signer is True else signer)
            )
            self._labels.append(set(storage.labels))
            until = kept.record_until + timedelta(seconds=1)
            state = Fetched(each.record, True, until, False, False, False)
            self.objects[record_key(each.digest)] = state
            if payload:
                self.objects[payload.locator] = state._replace(content=each.payload)
        return self

    def checkpoint(self):
        size = len(self.statements)
        claim = Checkpoint(SINK, size, self._hash((0, size)).hex(), datetime.now(UTC))
        return seal_checkpoint(claim, self.signer)

    def entries(self, labels, size, start=0):
        found = [at for at in range(start, size) if self._labels[at] & {*labels}][:MOST_AT_ONCE]
        return [self.entry(at, size) for at in found]

    def entry(self, at, size):
        return Entry(at, self.statements[at], [*map(self._hash, merkle.inclusion_spans(at, size))])

    def consistency(self, old, size):
        return list(map(self._hash, merkle.consistency_spans(old, size)))

    def fetch(self, wanted, *, content=True):
        return [self.objects.get(key, ABSENT) for key, _ in wanted]

    def _hash(self, span):
        frontier = merkle.Frontier()
        for each in self.statements[slice(*span)]:
            frontier.append(each)
        return frontier.root()


class Relay:
    """A server that passes a source on, but does as it likes with the entries."""

    def __init__(self, source, alter):
        self._source, self._alter = source, alter

    def entries(self, labels, size, start=0):
        return self._alter(self._source.entries(labels, size, start))

    def __getattr__(self, name):
        return getattr(self._source, name)
