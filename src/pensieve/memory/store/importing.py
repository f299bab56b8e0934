"""Takes in a batch of files as pages, and gives pages out as files."""

import time
from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, Engine, func, select, update

from pensieve.core.errors import InvalidRequestError, PensieveError, TooLargeError
from pensieve.core.schema.wiki import counts, pages, revisions
from pensieve.core.text import encodable
from pensieve.memory.records import Author, Batch, Outcome, PageFile
from pensieve.memory.store.rows import IS_LIVING, WITH_TEXT, AnyRow, among, bounded
from pensieve.memory.store.saving import Change, locked, save
from pensieve.memory.text.checking import Text, checked_text, checked_type
from pensieve.memory.text.files import check_file, digest_of
from pensieve.memory.text.titles import checked_title, key_of, title_problem

MOST_FILES = 2000
_MOST_BATCH_BYTES = 4_000_000
_MOST_DIGESTS = 1000
_SUMMARY = "Imported"
_ANYWAY = "--force imports the file anyway."


def import_files(
    database: Engine, author: Author, files: Sequence[PageFile], *, force: bool, any_type: bool
) -> list[Outcome]:
    if len(files) > MOST_FILES:
        raise TooLargeError(f"One batch may have at most {MOST_FILES:,} pages.")
    outcomes: dict[int, Outcome] = {}
    sound: dict[str, tuple[int, PageFile, Text]] = {}
    for at, file in enumerate(files):
        try:
            key, text = key_of(checked_title(file.title)), checked_text(file.content)
            check_file(file.path, file.encoding)
            checked_type(None if any_type else text.type)
            if key in sound:
                raise InvalidRequestError("Another file has the same title.")
            sound[key] = at, file, text
        except PensieveError as error:
            outcomes[at] = Outcome(encodable(file.title), "skipped", str(error))
    with locked(database) as connection:
        found = WITH_TEXT.where(among(connection, pages.c.key, sound))
        # The living page comes last, or else the one deleted last.
        rows = connection.execute(found.order_by(IS_LIVING, pages.c.updated_at))
        known, changes = {row.key: row for row in rows}, []
        left = select(revisions.c.old_key).where(among(connection, revisions.c.old_key, sound))
        vacated = set(connection.scalars(left.where(revisions.c.old_key.is_not(None))))
        for key, (at, file, text) in sound.items():
            page, title = known.get(key), file.title.strip()
            moved = _renamed_from(connection, key, text) if key in vacated else None
            outcomes[at] = outcome = _outcome(connection, page, title, text, moved, force)
            place = file.path, file.encoding
            if outcome.state in ("created", "updated"):
                is_dated = not page and 0 < (file.modified or 0) < time.time()
                when = file.modified if is_dated else None
                changes.append(Change(page, outcome.title, text, _SUMMARY, at=when, file=place))
            elif page and outcome.state == "unchanged" and place != (page.path, page.encoding):
                this = update(pages).where(pages.c.id == page.id)
                connection.execute(this.values(path=place[0], encoding=place[1]))
        save(connection, author, changes)
    return [outcomes[at] for at in range(len(files))]


def _renamed_from(connection: Connection, key: str, text: Text) -> str | None:
    """Return the present title of a page that once had this one, and this text."""
    renamed = select(revisions.c.page).where(revisions.c.old_key == key)
    same = select(revisions.c.page).where(
        revisions.c.page.in_(renamed), revisions.c.digest == digest_of(text.content)
    )
    title: str | None = connection.scalar(select(pages.c.title).where(pages.c.id.in_(same)))
    return title


def _outcome(
    connection: Connection,
    page: AnyRow | None,
    title: str,
    text: Text,
    moved_to: str | None,
    force: bool,
) -> Outcome:
    if not page:
        is_old = moved_to and not force
        reason = f"The page was renamed to {moved_to!r}. {_ANYWAY}"
        return Outcome(title, "skipped", reason) if is_old else Outcome(title, "created")
    if not page.grave and page.content == text.content:
        return Outcome(page.title, "unchanged")
    same = select(func.max(revisions.c.rev)).where(
        revisions.c.page == page.id, revisions.c.digest == digest_of(text.content)
    )
    if not force and (rev := connection.scalar(same)):
        since = "was deleted" if page.grave else f"has moved on from revision {rev} to {page.rev}"
        return Outcome(title, "skipped", f"The page {since}. {_ANYWAY}")
    return Outcome(title, "created") if page.grave else Outcome(page.title, "updated")


def export(connection: Connection, after: str, limit: int) -> Batch:
    if after and (problem := title_problem(after)):
        raise InvalidRequestError(problem)
    limit = bounded(limit, MOST_FILES)
    following = select(pages.c.id, pages.c.size).where(IS_LIVING, pages.c.key > key_of(after))
    listed = connection.execute(following.order_by(pages.c.key).limit(limit + 1)).all()
    ids, size = [], 0
    for row in listed[:limit]:
        if size < _MOST_BATCH_BYTES:
            ids.append(row.id)
            size += row.size
    wanted = WITH_TEXT.where(among(connection, pages.c.id, ids))
    rows = connection.execute(wanted.order_by(pages.c.key)).all()
    titles = {row.id: row.title for row in rows if row.rev > 1}
    earlier = select(revisions.c.page, revisions.c.digest).order_by(revisions.c.rev.desc())
    digests = defaultdict(list)
    for page, digest in connection.execute(
        earlier.where(among(connection, revisions.c.page, titles))
    ):
        digests[titles[page]].append(digest)
    return Batch(
        tuple(PageFile(r.title, r.content, r.updated_at, r.path, r.encoding) for r in rows),
        int(connection.scalar(select(func.sum(counts.c.pages))) or 0),
        rows[-1].key if rows and len(ids) < len(listed) else None,
        {title: tuple(each[:_MOST_DIGESTS]) for title, each in digests.items()},
    )
