"""Finds secrets in text.

The patterns run in RE2, in time that grows only with the text. They work on UTF-8 bytes, and allow
for JSON inside the text, where a quote is `\\"` and a line ends in `\\n`.
"""

from collections.abc import Iterator
from typing import Any

import re2

from pensieve.core.redaction.spans import Span
from pensieve.core.redaction.values import is_password, is_placeholder, is_plain_setting, is_token


def _compile(pattern: str) -> Any:
    options = re2.Options()
    options.encoding, options.max_mem = re2.Options.Encoding.LATIN1, 32 << 20
    return re2.compile(pattern.encode(), options)


def _span(match: Any, group: int, kind: str) -> Span:
    return Span(match.start(group), match.end(group), f"[REDACTED:{kind}]".encode())


# Lengths are below the real ones, since clients cut long prompts in the middle of a key.
_PREFIXED = "|".join(
    (
        r"sk-[\w-]{20,}",  # OpenAI, Anthropic, OpenRouter and others
        r"(?:[sr]k_(?:live|test)|whsec)_\w{10,}",  # Stripe
        r"(?:gh[pousr]|github_pat)_\w{16,}",
        r"gl(?:pat|rt|dt|ptt|cbt|oas|sa|c)[-_][\w.=-]{16,}",  # GitLab, Grafana
        r"(?:xox[abeoprs]|xapp)-[\w-]{10,}",  # Slack
        r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
        r"(?:AIza|GOCSPX-|ya29\.)[\w.-]{20,}",  # Google
        r"(?:npm|hf|gsk|r8|ntn|sbp|sb_secret|dop_v1|doo_v1|lin_api|lin_oauth|shp(?:at|ss|ca|pa)"
        r"|pscale_(?:tkn|pw)|sntry[su]|figd|nfp|lsv2_(?:pt|sk)|pcsk)_[A-Za-z0-9]{20}[\w=-]*",
        r"(?:pypi-AgE|xai-|pplx-|tskey-|nvapi-|ATATT|AGE-SECRET-KEY-|hv[sb]\.|PMAK-)[\w=-]{20,}",
        r"dapi[0-9a-f]{32}|pat-(?:na|eu)\d-[0-9a-f-]{20,}|dp\.(?:pt|st)\.[\w.-]{20,}",
        r"SG\.[\w-]{16,}\.[\w-]{16,}",  # SendGrid
        r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}(?:\.[\w-]*)?",  # JSON web tokens
    )
)
_PASSWORD_NAME = r"pass(?:word|wd|phrase|code)|[_.-]pass|pwd|secret"
_KINDS_OF_KEY = (
    "api|access|private|secret|auth|account|signing|encryption|master|license|client|app|service"
    "|admin|subscription|role"
)
_TOKEN_NAME = rf"token|credentials?|auth|(?:{_KINDS_OF_KEY})[_ .-]?key|_key"
_NAME = (
    rf"(?i:(?:{_PASSWORD_NAME}|{_TOKEN_NAME})(?:[_.-]?(?:key|base|value|prod|dev|live|test|\d))*)"
)
_QUOTE = r"""\\*["'`]"""
_GAP = r"(?:[ \t]|\\+t)*"
_OPERATOR = (
    rf"(?:{_QUOTE}\]?|\*\*)?{_GAP}(?::=|=>|: ?&?\w+ =|[:=](?:\*\* )?){_GAP}"
    # Kubernetes, and people.
    rf"|(?:{_QUOTE})?,?(?:\s|\\+n)+(?:{_QUOTE})?value(?:{_QUOTE})?: ?| is:? "
)
_VALUE = (
    r"""(?:b?(?:\\*"((?:[^\n"\\]|\\[^"\\n]){4,})|\\*'([^\n']{4,200})'|`([^\n`]{4,200})`)"""
    r"""|'?([^\s"'`\\,;]{4,}))"""
)
_KEY_HEADER = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_KEY_FOOTER = r"-----END [A-Z0-9 ]*PRIVATE KEY"
_IN_URL = r"""://[^\s/:"'\\]*:([^\s/"\\]+)@[\w\[]"""
_WEBHOOK = (
    r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)"
    r"/([\w/-]{20,})"
)
_IN_HEADER = r"(?i:bearer|authorization\W{1,6}(?:basic|token)) +([\w.~+/=-]{12,})"
_AFTER_FLAG = (
    r"(?:--(?i:[\w-]*(?:password|token|secret|api-?key)) +|sshpass -p *"
    r"""|curl [^\n]*?(?:-u|--user) +\\*["']?[\w.@-]*:|mysql\w* (?:[^\n|;&]* )?-p)"""
    rf"""(?:{_QUOTE})?([^\s"'`\\]{{4,}})"""
)

_prefixed = _compile(rf"(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{{2}}|\[[\d;]*m)({_PREFIXED})")
_assigned = _compile(rf"([\w.-]*{_NAME})({_OPERATOR}){_VALUE}")
_password_name = _compile(rf"(?i)(?:{_PASSWORD_NAME})(?:[_.-]?(?:key|prod|dev|live|test|\d))*$")
_sure_name = _compile(rf"(?i)token|credential|(?:{_KINDS_OF_KEY})[_ .-]?key")
_in_url, _webhook, _in_header, _after_flag = map(
    _compile, (_IN_URL, _WEBHOOK, _IN_HEADER, _AFTER_FLAG)
)
_key_edge = _compile(f"({_KEY_HEADER})|{_KEY_FOOTER}")
_key_line = _compile(r"\\+[nrt]|([A-Za-z0-9+/]{20,}=*|[A-Za-z0-9+/]{2,}=+)")
_hyphenated_words = _compile(r"[a-z]+(?:[-_][a-z]{1,14}[0-9]{0,5}){3,}")
"""Such as `sk-learn-compatible-estimators`."""

SUSPECT = _compile(
    "|".join(
        (
            r"\bsk-[\w-]{20}|(?:\\[nrt]|%..|[m_])sk-[\w-]{20}",
            _PREFIXED.partition("|")[2],
            rf"""{_NAME}(?:{_OPERATOR})(?:b?\\*"[^\n"]{{4}}|b?\\*['`].|[^\s"'`,;]{{4}})""",
            r"PRIVATE KEY",
            r"://[^\s/:\"'\\]*:[^\s/\"]+@",
            _WEBHOOK,
            _IN_HEADER,
            r"--(?i:[\w-]*(?:password|token|secret|api-?key)) |sshpass -p",
            r"curl [^\n]*(?:-u|--user) |mysql[^\n]* -p",
        )
    )
)
"""Matches every text that holds a secret, and its JSON spelling too, at the cost of one pass."""

_MOST_KEY_BYTES = 20_000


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
    for match in _after_flag.finditer(text):
        if is_password(match[1], is_setting=not match[0].startswith(b"--")):
            yield _span(match, 1, "password")
    yield from _assignments(text)


def _assignments(text: bytes) -> Iterator[Span]:
    position = 0
    while match := _assigned.search(text, position):
        name, operator, *values = match.groups()
        group = next(number for number, value in enumerate(values, 3) if value)
        start, value, position = match.start(group), match[group], match.end(2)
        is_quoted = values[-1] is None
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
                yield Span(start, end, b"[REDACTED:password]")
                position = end
        elif is_token(value, is_named_vaguely=not _sure_name.search(name)) or (
            is_in_environment and len(value) >= 12 and _sure_name.search(name)
        ):
            yield Span(start, end, b"[REDACTED:token]")
            position = end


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
