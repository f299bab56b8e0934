"""The slots in JSON files: a server, a hook, and a key that the file must have."""

import json
from collections.abc import Sequence
from typing import Any

from pensieve.agents import hooks
from pensieve.agents.editing import paragraphs
from pensieve.agents.editing.jsonc import Document, Keys, is_blank
from pensieve.integrate.command import is_plain_server
from pensieve.integrate.receipts import Receipt
from pensieve.integrate.slots import Server, Slot, State


def _at(value: Any, keys: Keys) -> Any:
    for key in keys:
        value = value[key]
    return value


def _same(text: str, expected: object) -> str:
    if Document(text).value != expected:
        raise ValueError("the edit would change something else, as it does when a key is repeated")
    return text


class JsonSlot(Slot):
    """A member of the object at `within`, or with no `key` an item of the list there."""

    def __init__(self, name: str, within: Sequence[str], key: str | None, wanted: Any) -> None:
        self.name, self.wanted = name, wanted
        self._within, self._key = tuple(within), key

    def _locate(self, container: Any) -> Keys | None:
        return (self._key,) if self._key is not None and self._key in container else None

    def _keys(self, document: Document) -> Keys | None:
        value = document.value
        for depth, key in enumerate(self._within, 1):
            if key not in value:
                return None
            value, is_list = value[key], self._is_list(depth)
            if not isinstance(value, list if is_list else dict):
                raise ValueError(f'"{key}" is not {"a list" if is_list else "an object"}')
        inner = self._locate(value)
        return inner and (*self._within, *inner)

    def _is_list(self, depth: int) -> bool:
        return self._key is None and depth == len(self._within)

    def _located(self, text: str) -> tuple[Document, Keys]:
        """The keys are empty if it is not there."""
        document = Document("{}" if is_blank(text) else text)
        return document, self._keys(document) or ()

    def _value_for(self, keys: Keys) -> Any:
        return self.wanted

    def find(self, text: str) -> Any:
        document, keys = self._located(text)
        return _at(document.value, keys) if keys else None

    def put(self, text: str, receipt: Receipt) -> str:
        if is_blank(text):
            text, receipt.containers["[]"] = paragraphs.appended(text, "{}"), None
        document, keys = self._located(text)
        if keys:
            edited = document.replace(keys, self._value_for(keys))
            _at(document.value, keys[:-1])[keys[-1]] = self._value_for(keys)
            return _same(edited, document.value)
        depth, container = 0, document.value
        while depth < len(self._within) and self._within[depth] in container:
            depth, container = depth + 1, container[self._within[depth]]
        if not container:
            there = self._within[:depth]
            receipt.containers.setdefault(json.dumps(there), document.source(there))
        key, value = self._key, self.wanted
        for size in range(len(self._within), depth, -1):
            receipt.containers[json.dumps(self._within[:size])] = None
            key, value = self._within[size - 1], [value] if key is None else {key: value}
        edited = document.append(self._within[:depth], key, value)
        container.append(value) if key is None else container.update({key: value})
        return _same(edited, document.value)

    def drop(self, text: str, receipt: Receipt) -> str:
        document, keys = self._located(text)
        while True:
            text, keys, last = document.delete(keys), keys[:-1], keys[-1]
            del _at(document.value, keys)[last]
            document, name = Document(_same(text, document.value)), json.dumps(keys)
            if _at(document.value, keys):
                return text
            source = document.source(keys)
            earlier = receipt.containers.pop(name, source)
            # A comment that the user has put there since keeps it.
            if source[1:-1].strip():
                return text
            if earlier is not None:
                return text if earlier[1:-1].strip() else document.with_source(keys, earlier)
            if not keys:
                return paragraphs.cut(text, *document.span(()))

    def restore(self, text: str, source: str) -> str:
        document, keys = self._located(text)
        return Document(document.with_source(keys, source)).text

    def _source(self, text: str) -> str:
        document, keys = self._located(text)
        return document.source(keys)


class JsonServer(Server, JsonSlot):
    def __init__(self, servers_key: str, wanted: dict[str, Any]) -> None:
        super().__init__(Server.name, (servers_key,), "pensieve", wanted)

    def _entry(self, text: str) -> Any:
        return JsonSlot.find(self, text)

    def put(self, text: str, receipt: Receipt) -> str:
        if (found := self.find(text)) is None:
            return super().put(text, receipt)
        for key, value in self.wanted.items():
            if found.get(key) != value:
                text = JsonSlot(key, (*self._within, "pensieve"), key, value).put(text, receipt)
        return text

    def replaceable_source(self, text: str) -> str | None:
        return self._source(text) if is_plain_server(self.find(text)) else None


class Hook(JsonSlot):
    def __init__(self, path: Sequence[str], wanted: dict[str, Any]) -> None:
        super().__init__(f"the {path[-1]} hook", path, None, wanted)
        self.hook_list = tuple(path)

    def _locate(self, container: Any) -> Keys | None:
        # A command of the user's that runs Pensieve fills the slot too, or it would run twice.
        found = hooks.ours_in(container, plainly=True) or hooks.ours_in(container)
        return next(iter(found), None)

    def _is_among_others(self, keys: Keys) -> bool:
        """The user may have put a command of their own in our group."""
        return len(keys) > len(self._within) + 1

    def _value_for(self, keys: Keys) -> Any:
        return (
            self.wanted.get("hooks", [self.wanted])[0]
            if self._is_among_others(keys)
            else self.wanted
        )

    def find(self, text: str) -> Any:
        document, keys = self._located(text)
        found = _at(document.value, keys) if keys else None
        return {**self.wanted, "hooks": [found]} if self._is_among_others(keys) else found

    def replaceable_source(self, text: str) -> str | None:
        found = self.find(text)
        is_alike = _without_commands(found) == _without_commands(self.wanted)
        return self._source(text) if is_alike and hooks.is_ours(found, plainly=True) else None


def _without_commands(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_commands(each) for key, each in value.items() if key != "command"}
    return list(map(_without_commands, value)) if isinstance(value, list) else value


class NeededKey(JsonSlot):
    """A key that a file of hooks must have. Any value will do, and it is no add-on by itself."""

    def __init__(self, key: str, wanted: Any) -> None:
        super().__init__(f'"{key}"', (), key, wanted)

    def state(self, text: str, receipt: Receipt) -> State:
        return "absent" if self.find(text) is None else "installed"

    def remove(self, text: str, receipt: Receipt) -> str:
        # Hooks that the user has added to our object need it too.
        is_needed = receipt.containers.get('["hooks"]', "") is None
        if self.name not in receipt.slots or is_needed:
            receipt.slots.pop(self.name, None)
            return text
        return super().remove(text, receipt)
