"""A slot is one place in a file that Pensieve fills. These are the rules that all kinds share."""

from abc import ABC, abstractmethod
from typing import Any, Literal

from pensieve.integrate.receipts import Receipt, Written

State = Literal["absent", "installed", "outdated", "edited"]


class Slot(ABC):
    """Its methods take the file's text, and raise `ValueError` if they cannot make sense of it."""

    name: str
    """Its key in the receipt, and what a message calls it."""
    wanted: Any
    hook_list: tuple[str, ...] = ()

    @abstractmethod
    def find(self, text: str) -> Any:
        """Return what is there, or None."""

    @abstractmethod
    def put(self, text: str, receipt: Receipt) -> str:
        """Add what is wanted, or set it in place of what is there."""

    @abstractmethod
    def drop(self, text: str, receipt: Receipt) -> str: ...

    def replaceable_source(self, text: str) -> str | None:
        """Return the text of what is there, if that came from another install of Pensieve."""
        return None

    def restore(self, text: str, source: str) -> str:
        """The reverse of replacing what `replaceable_source` gave."""
        return text

    def state(self, text: str, receipt: Receipt) -> State:
        found = self.find(text)
        if found is None:
            return "absent"
        if found == self.wanted:
            return "installed"
        if written := receipt.slots.get(self.name):
            return "outdated" if found == written.value else "edited"
        return "outdated" if self.replaceable_source(text) else "edited"

    def install(self, text: str, receipt: Receipt, addon: str) -> str:
        state = self.state(text, receipt)
        if state in ("installed", "edited"):
            return text
        earlier = None
        if state == "outdated":
            written = receipt.slots.get(self.name)
            earlier = written.earlier if written else self.replaceable_source(text)
        receipt.slots[self.name] = Written(addon, self.wanted, earlier, self.hook_list)
        return self.put(text, receipt)

    def remove(self, text: str, receipt: Receipt) -> str:
        """What is just as we would write it needs no receipt: the data folder may be new."""
        found, written = self.find(text), receipt.slots.get(self.name)
        if found is not None and found not in (self.wanted, written and written.value):
            return text
        receipt.slots.pop(self.name, None)
        if found is None:
            return text
        if written and written.earlier:
            return self.restore(text, written.earlier)
        return self.drop(text, receipt)
