"""The one way into memory for routes, tools and hooks: it checks the right, and picks the wiki."""

from pensieve.core.access import Principal, Right
from pensieve.memory.protocol import Purger, Reader, Writer
from pensieve.memory.records import Author
from pensieve.memory.store.wiki import Wiki
from pensieve.memory.text.checking import author_name


class Memory:
    """Ask anew for each request, since the user may connect to a team's server at any time."""

    def __init__(self, wiki: Wiki) -> None:
        self._wiki = wiki

    def reader(self, principal: Principal) -> Reader:
        principal.require(Right.MEMORY_READ)
        return self._wiki.reader

    def writer(self, principal: Principal, author: str | None) -> Writer:
        """`author` is what the caller says that it is, as in `X-Pensieve-Agent`."""
        principal.require(Right.MEMORY_WRITE)
        return self._wiki.writer(Author(author_name(author), principal.name))

    def purger(self, principal: Principal) -> Purger:
        principal.require(Right.ADMIN)
        return self._wiki.purger(principal.name)
