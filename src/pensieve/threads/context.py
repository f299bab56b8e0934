"""Which collected messages and pages belong with a thread."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from pensieve.threads.evidence import Mention

_MOST_BY_KEY = 10
_NOTION_PAGE = re.compile(r"[\w.-]*notion\.(?:so|site|com)/[^?#]*([0-9a-f]{32})(?![0-9a-f])")


class Context:
    def __init__(
        self, items: Iterable[tuple[Mention, Iterable[str]]] = (), private: Iterable[str] = ()
    ) -> None:
        """Take each item with the keys that it mentions, and the links of all that are private."""
        self._private = set(map(_address, filter(None, private)))
        self._by_key: defaultdict[str, list[Mention]] = defaultdict(list)
        self._by_address: dict[str, Mention] = {}
        for each, keys in sorted(items, key=lambda pair: -pair[0].updated):
            # Another connection may know it to be private.
            item = replace(each, is_private=True) if self.is_private(each.url) else each
            if item.url and self._by_address.setdefault(_address(item.url), item) is not item:
                continue
            for key in keys:
                if len(self._by_key[key]) < _MOST_BY_KEY:
                    self._by_key[key].append(item)

    def is_private(self, url: str) -> bool:
        return bool(self._private) and not self._private.isdisjoint(_readings(url))

    def joined(self, keys: Iterable[str], links: Iterable[str]) -> tuple[Mention, ...]:
        """Those that the session used come first, and then those that name one of its tickets."""
        found: dict[str, Mention] = {}
        for link in links if self._by_address else ():
            known = filter(None, map(self._by_address.get, _readings(link)))
            if item := next(known, None):
                found.setdefault(item.path, replace(item, link=link))
        for key in keys:
            for item in self._by_key.get(key, ()):
                found.setdefault(item.path, item)
        return tuple(found.values())


def _address(url: str) -> str:
    bare = url.partition("://")[2].removeprefix("www.").rstrip("/")
    # A Notion link has the page's title in it, or does not.
    return page[1] if (page := _NOTION_PAGE.match(bare)) else bare


def _readings(url: str) -> Iterator[str]:
    """A link that was copied often has more on its end than the service's own."""
    if url:
        yield from map(_address, (url, url.partition("#")[0], re.split("[?#]", url)[0]))
