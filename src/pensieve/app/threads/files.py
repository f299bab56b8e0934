"""Reads a thread file that someone sent. This needs no daemon."""

import msgspec

from pensieve.app.threads.brief import thread_text
from pensieve.core.errors import InvalidRequestError
from pensieve.threads import page

MOST_FILE_BYTES = 20_000_000


def convert_file(path: str, form: str) -> str:
    """Take a page or JSON, in either format. `form` is `html`, `json` or `agent`."""
    with open(path, "rb") as file:
        content = file.read(MOST_FILE_BYTES + 1)
    if len(content) > MOST_FILE_BYTES:
        raise InvalidRequestError(f"A thread file may have {MOST_FILE_BYTES:,} bytes at most.")
    found = page.read(content)
    cards, records = [card for card, _ in found], [record for _, record in found]
    data = records[0] if len(records) == 1 else records
    if form == "html":
        return page.render(cards[0].title, cards, data)
    if form == "agent":
        return "\n\n".join(map(thread_text, cards))
    return msgspec.json.encode(data).decode()
