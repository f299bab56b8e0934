"""Which names and addresses stand for one person, and which say nothing about who it is."""

import re
import unicodedata

_NOREPLY = re.compile(r"(?:(\d+)\+)?([^@+]+)@users\.noreply\.github\.com")
_SHARED_MAILBOX = re.compile(
    r"no[-_.]?reply|do[-_.]?not[-_.]?reply|no[-_.]?email|notifications?|root|nobody|none|null"
    r"|devnull|unknown|anonymous|user|you|your[-_.]?e?mail|test|ubuntu|vagrant"
    r"|ec2-user|pi|vscode|runner|administrator"
)
_PLACEHOLDER = re.compile(
    r"(your|my|full|first|no|user|real) (full )?name( here)?|first(name)? last(name)?"
    r"|first name last name|(john|jane) doe|foo bar|no author|not committed yet|ec2 default user"
    r"|(\w+ )?(root|admin|administrator|user|unknown|anonymous|account|team)"
    r"|(unknown|anonymous|deleted|deactivated|former) \w+"
)
_BOT_ENDING = re.compile(r"(\[bot\]|[-_ ]bot)$")
_BOTS = {"dependabot", "renovate", "github-actions", "slackbot", "uslackbot", "web-flow", "ghost"}
# Letters that Unicode does not take apart into a base and an accent.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "\u0131": "i"}
)
_ACCENTS = re.compile("[\u0300-\u036f'\u2019]")
_WORD = re.compile("[a-z0-9]+")
_UNSPACED = re.compile("[\u3400-\u9fff\uac00-\ud7a3]{3,5}")


def folded(text: str) -> str:
    """Its words alone, without case or accents: `Zoë O'Neil-Ruiz` is `zoe oneil ruiz`."""
    if text.isascii():
        return " ".join(_WORD.findall(text.lower().replace("'", "")))
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_PLAIN)
    kept = (each if unicodedata.category(each)[0] in "LMN" else " " for each in bare)
    return " ".join(unicodedata.normalize("NFC", "".join(kept)).split())


def full_name(name: str) -> str:
    """Return what two spellings of a full name share, or nothing if it could be anyone's."""
    family, comma, given = name.partition(",")
    words = folded(f"{given} {family}" if comma else name)
    # Chinese, Japanese and Korean names are whole without a space.
    if _UNSPACED.fullmatch(joined := words.replace(" ", "")):
        return joined
    has_two_names = sum(len(each) > 1 and not each.isdecimal() for each in words.split()) > 1
    is_spaced = len(name.replace(",", " ").split()) > 1 and "@" not in name
    return words if has_two_names and is_spaced and not _PLACEHOLDER.fullmatch(words) else ""


def is_shared(email: str) -> bool:
    """Tell an address that tools fill in for anybody from a person's own."""
    mailbox = email.lower().partition("@")[0]
    if _NOREPLY.fullmatch(email.lower()):
        return False
    return not mailbox or bool(_SHARED_MAILBOX.fullmatch(mailbox))


def github_account(email: str) -> tuple[str, str]:
    """Return the login in a noreply address, and its number, which outlives a change of login."""
    match = _NOREPLY.fullmatch(email.lower())
    return (match[2], match[1] or "") if match else ("", "")


def is_bot_account(service: str, id: str, name: str) -> bool:
    """For accounts in services. A commit's author has been judged already."""
    if (service == "slack" and re.fullmatch(r"B[A-Z0-9]{7,}", id)) or id.startswith("app/"):
        return True
    return any(each in _BOTS or _BOT_ENDING.search(each) for each in (id.lower(), name.lower()))
