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

    def settings_in(self, text: str) -> list[str]:
        """Return the keys that the user or the agent has put beside ours."""
        return []

    def _is_still(self, found: Any, value: Any) -> bool:
        return bool(found == value)

    def _is_current(self, found: Any) -> bool:
        return bool(found == self.wanted)

    def state(self, text: str, receipt: Receipt) -> State:
        found = self.find(text)
        if found is None:
            return "absent"
        if found == self.wanted:
            return "installed"
        if not (written := receipt.slots.get(self.name)):
            return "outdated" if self.replaceable_source(text) else "edited"
        if self._is_current(found):
            return "installed"
        return "outdated" if self._is_still(found, written.value) else "edited"

    def install(self, text: str, receipt: Receipt) -> str:
        state, written = self.state(text, receipt), receipt.slots.get(self.name)
        if state in ("installed", "edited"):
            return text
        earlier = None
        if state == "outdated":
            earlier = written.earlier if written else self.replaceable_source(text)
        uses = written.uses if written else []
        receipt.slots[self.name] = Written(self.wanted, earlier, self.hook_list, uses)
        return self.put(text, receipt)

    def remove(self, text: str, receipt: Receipt) -> str:
        """With no receipt, it takes only what is just as we would write it."""
        state, written = self.state(text, receipt), receipt.slots.get(self.name)
        if state == "edited" or (state == "outdated" and not written):
            return text
        receipt.slots.pop(self.name, None)
        if state == "absent":
            return text
        if written and written.earlier:
            return self.restore(text, written.earlier)
        return self.drop(text, receipt)


class Server(Slot):
    """Agents keep their own choices in a server's entry, such as `disabled` or a tool's approval.

    So one that we added is ours for as long as its command and arguments are.
    """

    name = 'the server "pensieve"'

    @abstractmethod
    def _entry(self, text: str) -> Any: ...

    def find(self, text: str) -> Any:
        found = self._entry(text)
        # Clients add an empty `env` when they save the file.
        if isinstance(found, dict) and found.get("env") == {}:
            del found["env"]
        return found

    def settings_in(self, text: str) -> list[str]:
        found = self.find(text)
        return sorted(found.keys() - {"type", *self.wanted}) if isinstance(found, dict) else []

    def _is_still(self, found: Any, value: Any) -> bool:
        return isinstance(found, dict) and all(
            found.get(key) == value[key] for key in ("command", "args")
        )

    def _is_current(self, found: Any) -> bool:
        return isinstance(found, dict) and found | self.wanted == found
