"""Which files and versions there are."""

import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    Row,
    delete,
    func,
    insert,
    literal,
    select,
    true,
)

from pensieve.core.changes import mark_changed
from pensieve.core.database import upsert, writing
from pensieve.core.errors import NotFoundError
from pensieve.core.schema.drive import drive_drafts as drafts
from pensieve.core.schema.drive import drive_files as files
from pensieve.core.schema.drive import drive_versions as versions
from pensieve.core.times import instant
from pensieve.workspace.drive.records import FileInfo, Listing, Usage

FEED = "files"
_FEW_ROWS = 8
_NEWEST = select(versions).join_from(
    files, versions, (files.c.path == versions.c.path) & (files.c.version == versions.c.version)
)


class Arrival(NamedTuple):
    """A draft whose bytes are in the store and have been checked."""

    id: str
    path: str
    size: int
    checksum: str
    content_type: str
    unsearched: str | None


class Catalog:
    def __init__(self, database: Engine) -> None:
        self._database = database

    def newest(self, paths: Iterable[str]) -> dict[str, FileInfo]:
        with self._database.connect() as connection:
            rows = connection.execute(_NEWEST.where(files.c.path.in_(paths)))
            return {row.path: _info(row._asdict()) for row in rows}

    def by_id(self, ids: Iterable[str]) -> dict[str, FileInfo]:
        with self._database.connect() as connection:
            rows = connection.execute(select(versions).where(versions.c.id.in_(ids)))
            return {row.id: _info(row._asdict()) for row in rows}

    def history(self, path: str, before: int | None, limit: int) -> list[FileInfo]:
        query = select(versions).where(versions.c.path == path)
        if before:
            query = query.where(versions.c.version < before)
        with self._database.connect() as connection:
            rows = connection.execute(query.order_by(versions.c.version.desc()).limit(limit))
            return [_info(row._asdict()) for row in rows]

    def page(self, folder: str, start: str, limit: int, *, recursive: bool) -> Listing:
        """List from the path `start` on, leaping over what lies in each folder within."""
        found: list[FileInfo | str] = []
        wanted = limit + 1
        with self._database.connect() as connection:
            while len(found) <= limit and (rows := _rows_from(connection, folder, start, wanted)):
                for row in rows:
                    if row.path < start:
                        continue
                    name, is_deeper, _ = row.path[len(folder) :].partition("/")
                    if is_deeper and not recursive:
                        found.append(f"{folder}{name}/")
                        start = _past(f"{folder}{name}/")
                    else:
                        found.append(_info(row._asdict()))
                        start = f"{row.path} "
                wanted = _FEW_ROWS if isinstance(found[-1], str) else limit + 1 - len(found)
        following = [each if isinstance(each, str) else each.path for each in found[limit:]]
        return Listing(
            entries=[each for each in found[:limit] if isinstance(each, FileInfo)],
            folders=[each for each in found[:limit] if isinstance(each, str)],
            next_cursor=following[0] if following else None,
        )

    def usage(self) -> Usage:
        counted = _NEWEST.with_only_columns(
            versions.c.unsearched, func.count(), func.sum(versions.c.size)
        )
        with self._database.connect() as connection:
            rows = connection.execute(counted.group_by(versions.c.unsearched)).all()
        unsearched = {reason: count for reason, count, _ in rows if reason}
        count, size = sum(row[1] for row in rows), sum(int(row[2]) for row in rows)
        return Usage(files=count, bytes=size, unsearched=unsearched)

    def publish(self, arrivals: Sequence[Arrival], author: str) -> list[FileInfo]:
        """Turn drafts, each of another path, into the newest versions: all of them or none."""
        ids, paths = [each.id for each in arrivals], sorted(each.path for each in arrivals)
        with writing(self._database) as connection:
            now = time.time()
            claim = delete(drafts).where(drafts.c.id.in_(ids), drafts.c.expires > now)
            if connection.execute(claim).rowcount != len(ids):
                raise NotFoundError("The upload has expired. Send the file again.")
            # In order of path, so that two batches cannot each wait for a row of the other's.
            counted = (
                upsert(connection, files)
                .on_conflict_do_update(
                    index_elements=["path"], set_={"version": files.c.version + 1}
                )
                .returning(files.c.path, files.c.version)
            )
            firsts = [{"path": path, "version": 1} for path in paths]
            numbers = {row.path: row.version for row in connection.execute(counted, firsts)}
            rows = [
                each._asdict() | {"version": numbers[each.path], "author": author, "time": now}
                for each in arrivals
            ]
            connection.execute(insert(versions), rows)
            mark_changed(connection, FEED, paths)
        return [_info(row) for row in rows]

    def remove(self, path: str, limit: int) -> int:
        """Remove a file, or up to `limit` of a folder's. Their blobs become expired drafts."""
        chosen = _within(path) if path.endswith("/") else files.c.path == path
        with writing(self._database) as connection:
            locked = select(files.c.path).where(chosen).order_by(files.c.path).with_for_update()
            if paths := connection.scalars(locked.limit(limit)).all():
                theirs = versions.c.path.in_(paths)
                gone = select(versions.c.id, versions.c.path, literal(0)).where(theirs)
                connection.execute(insert(drafts).from_select(["id", "path", "expires"], gone))
                connection.execute(delete(versions).where(theirs))
                connection.execute(delete(files).where(files.c.path.in_(paths)))
                mark_changed(connection, FEED, paths)
        return len(paths)


def blob_key(version_id: str) -> str:
    return f"files/{version_id[:2]}/{version_id}"


def _rows_from(connection: Connection, folder: str, start: str, limit: int) -> Sequence[Row[Any]]:
    before_end = files.c.path < _past(folder) if folder else true()
    query = _NEWEST.where(files.c.path >= max(start, folder), before_end)
    return connection.execute(query.order_by(files.c.path).limit(limit)).all()


def _within(folder: str) -> ColumnElement[bool]:
    return (files.c.path >= folder) & (files.c.path < _past(folder))


def _past(folder: str) -> str:
    """Return the first path after all of a folder's: `0` follows `/`."""
    return f"{folder[:-1]}0"


def _info(row: dict[str, Any]) -> FileInfo:
    return FileInfo(
        path=row["path"],
        name=row["path"].rpartition("/")[2],
        size=row["size"],
        checksum=row["checksum"],
        content_type=row["content_type"],
        version_id=row["id"],
        version=row["version"],
        updated_at=instant(row["time"]),
        updated_by=row["author"],
        unsearched=row["unsearched"],
    )
