"""Finds secrets in text."""

from collections.abc import Iterator
from typing import Any

from pensieve.core.redaction import patterns
from pensieve.core.redaction.patterns import SUSPECT, compiled
from pensieve.core.redaction.spans import Span
from pensieve.core.redaction.values import (
    is_password,
    is_placeholder,
    is_plain_setting,
    is_random,
    is_token,
)

_prefixed = compiled(rf"(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{{2}}|\[[\d;]*m)({patterns.PREFIXED})")
_assigned = compiled(rf"([\w.-]*{patterns.NAME})({patterns.OPERATOR}){patterns.VALUE}")
_password_name = compiled(
    rf"(?i)(?:{patterns.PASSWORD_NAME})(?:[_.-]?(?:key|prod|dev|live|test|\d))*$"
)
_sure_name = compiled(rf"(?i)token|credential|(?:{patterns.KINDS_OF_KEY})[_ .-]?key")
_in_url, _webhook, _in_header = map(
    compiled, (patterns.IN_URL, patterns.WEBHOOK, patterns.IN_HEADER)
)
_after_flags = list(map(compiled, patterns.AFTER_FLAGS))
_near_a_name, _quoted_password, _in_a_request = map(
    compiled, (patterns.NEAR_A_NAME, patterns.QUOTED_PASSWORD, patterns.IN_A_REQUEST)
)
_key_edge = compiled(f"({patterns.KEY_HEADER})|{patterns.KEY_FOOTER}")
_key_line = compiled(r"\\+[nrt]|([A-Za-z0-9+/]{20,}=*|[A-Za-z0-9+/]{2,}=+)")
_hyphenated_words = compiled(r"[a-z]+(?:[-_][a-z]{1,14}[0-9]{0,5}){3,}")
"""Such as `sk-learn-compatible-estimators`."""

_MOST_KEY_BYTES = 20_000
_WINDOW_BYTES = 1000


def _span(match: Any, group: int, kind: str) -> Span:
    return Span(match.start(group), match.end(group), f"[REDACTED:{kind}]".encode())


def find_secrets(text: bytes) -> Iterator[Span]:
    """Spans may overlap, and come in no order."""
    if not SUSPECT.search(text):
        return
    for match in _prefixed.finditer(text):
        if not _hyphenated_words.fullmatch(match[1]):
            yield _span(match, 1, "token")
    yield from _private_keys(text)
    for match in _in_url.finditer(text):
        if not is_placeholder(match[1]):
            yield _span(match, 1, "password")
    for match in _webhook.finditer(text):
        yield _span(match, 1, "token")
    for match in _in_header.finditer(text):
        if is_token(match[1]) or (match[0][:1] in b"aA" and not is_placeholder(match[1])):
            yield _span(match, 1, "token")
    for match in (match for each in _after_flags for match in each.finditer(text)):
        if is_password(match[1], is_setting=not match[0].startswith(b"--")):
            yield _span(match, 1, "password")
    yield from _assignments(text)
    # In these places anything may stand, so the value itself must give the secret away.
    for match in _quoted_password.finditer(text):
        if is_password(match[match.lastindex]):
            yield _span(match, match.lastindex, "password")
    for match in (*_near_a_name.finditer(text), *_in_a_request.finditer(text)):
        if is_token(value := match[match.lastindex].replace(b"%", b"")) and is_random(value):
            yield _span(match, match.lastindex, "token")


def _assignments(text: bytes) -> Iterator[Span]:
    """A harmless value may hold further assignments. Within a long one they are sought through a
    window, or each would be read to its end."""
    position = harmless_until = 0
    while True:
        is_narrowed = harmless_until > position + _WINDOW_BYTES
        limit = position + _WINDOW_BYTES if is_narrowed else len(text)
        match = _assigned.search(text, position, limit)
        if is_narrowed and not (match and match.start() < limit - _WINDOW_BYTES // 2):
            position += _WINDOW_BYTES // 2
        elif not match:
            return
        elif span := _assigned_secret(text, match):
            if is_narrowed and match.end() == limit:
                whole = _assigned.match(text, match.start())
                span = _assigned_secret(text, whole) or span._replace(end=whole.end())
            yield span
            position = span.end
        else:
            position, harmless_until = match.end(2), max(harmless_until, match.end())


def _assigned_secret(text: bytes, match: Any) -> Span | None:
    name, operator, *values = match.groups()
    group = next(number for number, value in enumerate(values, 3) if value)
    start, value, is_quoted = match.start(group), match[group], values[-1] is None
    if not is_quoted:
        # In a URL, the next parameter is no part of it.
        if text[match.start() - 1 : match.start()] in (b"?", b"&"):
            value = value.partition(b"&")[0]
        value = value.rstrip(b").}]>")
    end = start + len(value)
    is_in_environment = operator == b"=" and name.isupper() and is_plain_setting(value)
    if _password_name.search(name):
        ends_the_line = text[end : end + 1] in b" \r\n\"'\\"
        is_setting = operator == b"=" and (name.isupper() or name.startswith(b"-"))
        is_in_config = ends_the_line and (
            operator == b"=" or (operator == b": " and (name.isupper() or value.islower()))
        )
        if is_in_environment or is_password(
            value, is_quoted=is_quoted, is_setting=is_setting or is_in_config
        ):
            return Span(start, end, b"[REDACTED:password]")
    elif is_token(value, is_named_vaguely=not _sure_name.search(name)) or (
        is_in_environment and len(value) >= 12 and _sure_name.search(name)
    ):
        return Span(start, end, b"[REDACTED:token]")
    return None


def _private_keys(text: bytes) -> Iterator[Span]:
    """Mask each line of a key, so that the line numbers and diff marks around them survive."""
    edges = list(_key_edge.finditer(text)) if b"PRIVATE KEY" in text else []
    for number, edge in enumerate(edges):
        if edge[1]:
            following = edges[number + 1].start() if number + 1 < len(edges) else len(text)
            start, end = edge.end(), min(following, edge.end() + _MOST_KEY_BYTES)
        elif number == 0:
            # As `tail` shows it.
            start, end = max(edge.start() - _MOST_KEY_BYTES, 0), edge.start()
        else:
            continue
        lines = [line for line in _key_line.finditer(text, start, end) if line[1]]
        first = next((n for n, line in enumerate(lines) if _is_base64(line[1])), len(lines))
        for before, line in zip([None, *lines[first:]], lines[first:], strict=False):
            if _is_base64(line[1]) or (before and _is_base64(before[1])):
                yield _span(line, 1, "private-key")


def _is_base64(run: bytes) -> bool:
    return len(run) >= 30 and sum(byte < ord("a") for byte in run) > len(run) / 4
