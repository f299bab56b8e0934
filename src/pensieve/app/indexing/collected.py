"""Gives search a collected item's own kind, title, time and people, in place of its file's."""

from dataclasses import replace

from pensieve.search.items import Item
from pensieve.sources.connections.storage.markdown import front_matter, heading


def as_collected(file: Item, text: str) -> Item:
    if not (found := front_matter(text)):
        return file
    front, heading_line = found
    has_text = text.count("\n") > heading_line
    facts = (front.status or front.place, f"{front.updated:%Y-%m-%d}", "private" * front.private)
    label = ", ".join(filter(None, facts))
    names = [each.name or each.email or each.id for each in front.people] or [front.assignee]
    return replace(
        file,
        kind=front.kind,
        title=heading(front.key, front.title) or file.title,
        time=front.updated.timestamp(),
        people=tuple(dict.fromkeys(filter(None, names))),
        facets=(),
        private=front.private,
        # The second keeps what a hit's other fields say out of its snippet and its vectors.
        marks=((1, label), (heading_line + 2 * has_text, label)),
    )
