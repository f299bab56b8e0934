"""The one way into memory for routes, tools and hooks: it checks the right, and picks the wiki."""

from dataclasses import replace
from typing import TYPE_CHECKING

from pensieve.core.access import Principal, Right
from pensieve.core.errors import InvalidRequestError
from pensieve.memory.protocol import Purger, Reader, Writer
from pensieve.memory.records import Author
from pensieve.memory.remote.link import Connected, Link
from pensieve.memory.store.wiki import Wiki
from pensieve.memory.text.checking import author_name

if TYPE_CHECKING:
    from pensieve.memory.remote.wiki import RemoteWiki


class Memory:
    """Ask anew for each request, since the user may connect to a team's server at any time."""

    def __init__(self, wiki: Wiki, link: Link | None) -> None:
        """A team's server has no `link`."""
        self._wiki, self._link = wiki, link

    @property
    def is_remote(self) -> bool:
        return bool(self._link and self._link.url)

    def reader(self, principal: Principal) -> Reader:
        principal.require(Right.MEMORY_READ)
        return self._remote() or self._wiki.reader

    def writer(self, principal: Principal, author: str | None) -> Writer:
        """`author` is what the caller says that it is, as in `X-Pensieve-Agent`."""
        principal.require(Right.MEMORY_WRITE)
        author = author_name(author)
        return self._remote(author) or self._wiki.writer(Author(author, principal.name))

    def purger(self, principal: Principal) -> Purger:
        principal.require(Right.ADMIN)
        return self._remote() or self._wiki.purger(principal.name)

    def connect(self, principal: Principal, url: str, token: str) -> Connected:
        connected = self._own_link(principal).connect(url, token)
        return replace(connected, local_pages=self._wiki.reader.overview().pages)

    def disconnect(self, principal: Principal) -> None:
        self._own_link(principal).disconnect()

    def close(self) -> None:
        if self._link:
            self._link.close()

    def _own_link(self, principal: Principal) -> Link:
        principal.require(Right.ADMIN)
        if not self._link:
            raise InvalidRequestError("A team's server keeps its own memory, and no other's.")
        return self._link

    def _remote(self, author: str | None = None) -> "RemoteWiki | None":
        if not (server := self._link and self._link.server()):
            return None
        from pensieve.memory.remote.wiki import RemoteWiki

        return RemoteWiki(server, author)
