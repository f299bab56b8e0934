"""Tells a secret from the code, placeholders and prose that also follow `password =`."""

import re

_PLACEHOLDER = re.compile(
    rb"\$(?:[A-Z_][A-Z0-9_]*|[A-Za-z_:]+|\d)\W*$|%[\w()]+%?$|<[^>]*>?$|\[[\w.:-]*(?:\]|$)"
    rb"|[#@:][a-z_]+$|.*(?:\$\{|\$\(|\{\{|#\{|\{[a-z_0-9.]*\}|\.\.\.|\xe2\x80\xa6|\*\*\*)"
    rb"|v?\d+\.\d+\.\d+(?:-[a-z]+\.?\d*)?$"
    rb"|[xX*.#_ -]+$|--[a-z]|[, )]|%[sdvq]\W|![a-z]+$|0x[0-9A-Fa-f]{1,8}$"
    rb"|(?i:(?:your|my|the|some|a|new|old|test|fake|dummy)?[\W_]*"
    rb"(?:pass(?:word|wd)?|pwd|secret|token|example|changeme|redacted|placeholder)\W*$)"
    rb"|(?i:(?:your|insert|replace|enter)[_ -])"
)
_LITERALS = frozenset(
    b"""none null true false undefined string boolean number required optional hidden bytes text
    empty missing invalid incorrect unknown default enabled disabled always never prompt inherit
    varchar expected disable specify expired changed provided specified correct wrong""".split()
)
_MENTIONS_A_SECRET = re.compile(rb"(?i)pass(?:wor|wd|phrase)|pwd|secret|token|key|credential")
_WORDS = re.compile(rb"[A-Za-z_.:/ -]+")
_EXPRESSION = re.compile(
    rb"[&*!(:-]*(?:[A-Za-z_$@][\w$]*(?:\.|::|->|\?\.))*[A-Za-z_$][\w$]*!?[(\[<]"
    rb"|[&*]?[A-Za-z_$@]+\d{0,2}(?:_[a-z]+)*(?:(?:\.|::|->)[A-Za-z_]+\d{0,2}(?:_[a-z]+)*)+\W*$"
    rb"|[A-Za-z_]+\)|[=>]"
)
_NAME = re.compile(rb"_*[A-Za-z]+\d{0,3}(?:_[A-Za-z]+\d{0,2})+(?:_\d)?$")
_PATH_OR_URL = re.compile(rb"\.{0,2}/[\w.-]+(?:/[\w.-]*)*$|~/|[a-z]+://|arn:|[A-Z]:\\")
_TOKEN = re.compile(rb"[\w+/=.~:|-]{12,}")
_PART = re.compile(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")


def is_placeholder(value: bytes) -> bool:
    return value.lower().rstrip(b".") in _LITERALS or bool(_PLACEHOLDER.match(value[:200]))


def is_plain_setting(value: bytes) -> bool:
    """After `NAME=` in capitals, almost any word is the real thing, unless it is another name."""
    is_word = re.fullmatch(rb"[A-Za-z][\w-]{6,200}", value) and not value.isupper()
    return bool(is_word) and not is_placeholder(value)


def is_password(value: bytes, *, is_quoted: bool = False, is_setting: bool = False) -> bool:
    """`is_setting` says that a bare word here is hardly a variable, as after `DB_PASSWORD=`."""
    value = value[:200]
    if len(value) < 5 or is_placeholder(value) or _PATH_OR_URL.match(value):
        return False
    is_about_a_secret = _MENTIONS_A_SECRET.search(value)
    if (_NAME.match(value) and is_about_a_secret) or (not is_quoted and _EXPRESSION.match(value)):
        return False
    is_literal = is_quoted or is_setting
    if _WORDS.fullmatch(value):
        is_name = bool(is_about_a_secret or re.search(rb"[ _.:]", value))
        return (is_literal and len(value) >= 7 and not is_name) or is_random(value)
    if is_literal:
        return value.count(b" ") < 2 or any(map(is_random, value.split()))
    has_variety = re.search(rb"[0-9!@#$%^&*+]", value) and re.search(rb"[A-Za-z]", value)
    is_numbered_name = re.fullmatch(rb"[A-Za-z]+\d", value) and is_about_a_secret
    return bool(has_variety) and len(value) >= 6 and not (_NAME.match(value) or is_numbered_name)


def is_token(value: bytes, *, is_named_vaguely: bool = False) -> bool:
    """Many harmless things are called tokens and keys, so the value must look made by a machine."""
    if not _TOKEN.fullmatch(value) or is_placeholder(value) or _PATH_OR_URL.match(value[:200]):
        return False
    if is_named_vaguely:
        return len(value) >= 20 and is_random(value)
    has_numbers = sum(48 <= byte <= 57 for byte in value) >= 3 and re.search(rb"[A-Za-z]", value)
    return is_random(value) or bool(
        has_numbers and not (_EXPRESSION.match(value[:200]) or _NAME.match(value[:200]))
    )


def is_random(value: bytes) -> bool:
    """Random text changes between digits, capitals and small letters far more often than names."""
    parts = _PART.findall(value[:200])
    if len(value) < 16 or all(map(bytes.isdigit, parts)):
        return False
    return len(parts) >= 6 and sum(map(len, parts)) < len(parts) * 3.2
