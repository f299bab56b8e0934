"""Someone who uses Pensieve, and a writer who remembers what it acknowledged."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from typing import NamedTuple

from soaking.site import BreachError, Site

from homes.text import Text

Values = dict[str, object]
"""None stands for what does not exist."""


class User(ABC):
    pause = 1.0
    """The mean seconds between steps."""

    def __init__(self, site: Site, seed: int) -> None:
        self.site, self.name = site, type(self).__name__.lower()
        self.text = Text(f"{seed} {self.name}")

    @abstractmethod
    def step(self) -> None: ...

    def check(self) -> None:  # noqa: B027
        """Raise `BreachError` unless all that was acknowledged is there."""

    def close(self) -> None:  # noqa: B027
        """End any process of this user's own."""


class Write(NamedTuple):
    values: Values
    send: Callable[[], object]


class Writer(User):
    """The only one to write its things, so it knows what each must be."""

    def __init__(self, site: Site, seed: int) -> None:
        super().__init__(site, seed)
        self.ledger: Values = {}
        self._in_doubt: Values = {}

    @abstractmethod
    def propose(self) -> Write: ...

    @abstractmethod
    def read(self, keys: Collection[str]) -> Values: ...

    def listed(self) -> Collection[str]:
        """The keys that Pensieve has, where it can have others than the ledger."""
        return ()

    def step(self) -> None:
        self._settle()
        write = self.propose()
        self._in_doubt = write.values
        self.site.is_writing.set()
        write.send()
        self._in_doubt = {}
        self.ledger |= write.values
        self.site.tally.count(f"acknowledged writes of {self.name}")

    def check(self) -> None:
        self._settle()
        found = self.read(keys := {*self.ledger, *self.listed()})
        if wrong := sorted(key for key in keys if found.get(key) != self.ledger.get(key)):
            example = f"{found.get(wrong[0])!r:.300} and not {self.ledger.get(wrong[0])!r:.300}"
            raise BreachError(f"{len(wrong)} {self.name} are wrong: {wrong[:30]}: {example}")

    def _settle(self) -> None:
        """A write that got no acknowledgement is there whole, or not at all."""
        if not (sent := self._in_doubt):
            return
        stored = self.read(sent)
        found = {key: stored.get(key) for key in sent}
        before = {key: self.ledger.get(key) for key in sent}
        self.ledger |= found
        self._in_doubt = {}
        if found not in (sent, before):
            raise BreachError(f"a write of {self.name} was torn: {sent!r:.600} left {found!r:.600}")
        self.site.tally.count(f"unanswered writes found {'whole' if found == sent else 'absent'}")
