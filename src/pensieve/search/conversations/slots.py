"""Numbers passages so that those of a session, and of each of its parts, form one range."""

SAID, DONE = "said", "done"
"""A passage is of the conversation, or else of tool calls and their results."""

_PIECE_BITS, _PART_BITS = 17, 22


def slot_of(key: int, part: int = 0) -> int:
    """Return the number of a part's first passage."""
    return ((key << _PART_BITS) + part) << _PIECE_BITS


def title_slot(key: int) -> int:
    return slot_of(key + 1) - 1


def summary_slot(key: int) -> int:
    return title_slot(key) - 1


def key_of(slot: int) -> int:
    return slot >> (_PART_BITS + _PIECE_BITS)
