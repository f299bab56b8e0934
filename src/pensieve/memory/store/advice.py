"""What a writer might do next: links that lead nowhere, and mentions that could be links."""

import logging
import re
from itertools import islice

from sqlalchemy import Connection, Engine, exists, select

from pensieve.core.database import is_sqlite
from pensieve.core.schema.wiki import links, pages, texts
from pensieve.memory.records import JOURNAL, Advice
from pensieve.memory.store.rows import IS_LIVING, among
from pensieve.memory.store.saving import Change
from pensieve.memory.text.markdown import outline, without_code_spans
from pensieve.memory.text.titles import PHRASE_WORDS, key_of, words_of
from pensieve.memory.text.undo import undo_of

log = logging.getLogger(__name__)

_MOST_MENTIONS, _MOST_DANGLING = 5, 50
_MOST_CHARACTERS = 20_000
_SHORTEST_TITLE = 3
_LATEST_PAGES, _LARGEST_PAGE, _MOST_PARSED = 1000, 100_000, 50
_LINK_OR_ADDRESS = re.compile(r"\[\[[^\[\]\n]*+\]\]|://\S*+")
_IS_LINKABLE = IS_LIVING & (pages.c.kind != JOURNAL)


def advise(database: Engine, change: Change) -> Advice:
    """This runs after the commit, so a failure here must not pass for a failed write."""
    text, targets = change.text, change.text.links_from(change.title)
    try:
        with database.connect() as connection:
            there = select(pages.c.key).where(IS_LIVING, among(connection, pages.c.key, targets))
            known = set(connection.scalars(there)) if targets else set()
            dangling = tuple(title for key, title in targets.items() if key not in known)
            if text.kind == JOURNAL:
                return Advice(dangling[:_MOST_DANGLING])
            mentions = _mentions(connection, change), _mentioned_by(connection, change.title)
            return Advice(dangling[:_MOST_DANGLING], not text.kind, *mentions)
    except Exception:
        log.exception("No advice could be given on a page that was written")
        return Advice(missing_type=not text.kind)


def _spoken(content: str) -> str:
    """Return the words of a page's prose, between spaces, with a bar where a phrase must end."""
    body, _, prose = outline(content)
    lines = _LINK_OR_ADDRESS.sub("\n\n", without_code_spans(prose[body:])).split("\n\n")
    return f" {' | '.join(' '.join(words_of(line)) for line in lines)} "


def _says(spoken: str, title: str) -> bool:
    phrase = " ".join(words_of(title))
    return len(phrase) >= _SHORTEST_TITLE and f" {phrase} " in spoken


def _mentions(connection: Connection, change: Change) -> tuple[str, ...]:
    """Every run of words is looked up as a title, so the cost does not grow with the wiki."""
    content = change.text.content
    if len(content) > _MOST_CHARACTERS:
        head, tail, _ = undo_of(change.before.content if change.before else "", content, 1)
        start, end = content.rfind("\n", 0, head) + 1, content.find("\n", len(content) - tail)
        content = content[start : end if end >= 0 else None][:_MOST_CHARACTERS]
    spoken = _spoken(content)
    phrases = {
        " ".join(words[at : at + length])
        for words in map(str.split, spoken.split("|"))
        for at in range(len(words))
        for length in range(1, PHRASE_WORDS + 1)
    }
    named = select(pages.c.key, pages.c.title, pages.c.kind, pages.c.grave)
    found = connection.execute(named.where(among(connection, pages.c.phrase, phrases)).limit(2000))
    titles = [
        row.title
        for row in found
        if row.kind not in (None, JOURNAL)
        and not row.grave
        and row.key != key_of(change.title)
        and row.key not in change.text.links
        and _says(spoken, row.title)
    ]
    return tuple(sorted(titles, key=lambda title: (-len(title), title))[:_MOST_MENTIONS])


def _mentioned_by(connection: Connection, title: str) -> tuple[str, ...]:
    """Only the latest pages are read, which is all of most wikis."""
    key, words = key_of(title), words_of(title)
    if len(" ".join(words)) < _SHORTEST_TITLE:
        return ()
    latest = (
        select(pages.c.id, pages.c.key, pages.c.title, pages.c.size, pages.c.updated_at)
        .where(_IS_LINKABLE)
        .order_by(pages.c.updated_at.desc())
        .limit(_LATEST_PAGES)
        .subquery()
    )
    # SQLite folds only ASCII, so any other letter is left for `_says` to compare.
    pattern, content = re.sub(r"[^a-z0-9]+", "%", f" {' '.join(words)} "), texts.c.content
    found = (
        select(latest.c.title, content)
        .join_from(latest, texts, texts.c.page == latest.c.id)
        .where(latest.c.key != key, latest.c.size <= _LARGEST_PAGE)
        .where(content.like(pattern) if is_sqlite(connection) else content.ilike(pattern))
        .where(~exists().where(links.c.page == latest.c.id, links.c.target == key))
    )
    # Each sieve is finer and slower than the last.
    phrase = re.compile(r"\W+".join(map(re.escape, words)) + r"\b")
    with connection.execute(found) as rows:
        likely = islice((row for row in rows if phrase.search(row.content.lower())), _MOST_PARSED)
        titles = (row.title for row in likely if _says(_spoken(row.content), title))
        return tuple(islice(titles, _MOST_MENTIONS))
