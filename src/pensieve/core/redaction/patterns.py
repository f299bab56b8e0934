"""The shapes of secrets and of the places where they stand.

The patterns run in RE2, in time that grows only with the text. They work on UTF-8 bytes, and allow
for JSON inside the text, where a quote is `\\"` and a line ends in `\\n`.
"""

from typing import Any

import re2


def compiled(pattern: str) -> Any:
    options = re2.Options()
    options.encoding, options.max_mem = re2.Options.Encoding.LATIN1, 32 << 20
    options.log_errors = False
    return re2.compile(pattern.encode(), options)


# Lengths are below the real ones, since clients cut long prompts in the middle of a key.
PREFIXED = "|".join(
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
        r"pensieve_(?:enrolment_)?[0-9a-f]{40,}",  # Our own
        r"SG\.[\w-]{16,}\.[\w-]{16,}",  # SendGrid
        r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}(?:\.[\w-]*)?",  # JSON web tokens
    )
)
PASSWORD_NAME = r"pass(?:word|wd|phrase|code)|[_.-]pass|pwd|secret"
KINDS_OF_KEY = (
    "api|access|private|secret|auth|account|signing|encryption|master|license|client|app|service"
    "|admin|subscription|role"
)
_TOKEN_NAME = rf"token|credentials?|auth|(?:{KINDS_OF_KEY})[_ .-]?key|_key"
NAME = rf"(?i:(?:{PASSWORD_NAME}|{_TOKEN_NAME})(?:[_.-]?(?:key|base|value|prod|dev|live|test|\d))*)"
_QUOTE = r"""\\*["'`]"""
_GAP = r"(?:[ \t]|\\+t)*"
OPERATOR = (
    rf"(?:{_QUOTE}\]?|\*\*)?{_GAP}(?::=|=>|: ?&?\w+ =|[:=](?:\*\* )?){_GAP}"
    # Kubernetes, and people.
    rf"|(?:{_QUOTE})?,?(?:\s|\\+n)+(?:{_QUOTE})?value(?:{_QUOTE})?: ?| is:? "
)
VALUE = (
    r"""(?:b?(?:\\*"((?:[^\n"\\]|\\[^"\\n]){4,})|\\*'([^\n']{4,200})'|`([^\n`]{4,200})`)"""
    r"""|'?([^\s"'`\\,;]{4,}))"""
)
KEY_HEADER = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
KEY_FOOTER = r"-----END [A-Z0-9 ]*PRIVATE KEY"
IN_URL = r"""://(?:[^\s/:"'\\]|\\+[bu])*:([^\s/"\\]+|[A-Za-z][\w+/=-]+)@[\w\[]"""
WEBHOOK = (
    r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)"
    r"/([\w/-]{20,})"
)
IN_HEADER = r"(?i:bearer|authorization\W{1,6}(?:basic|token)) +([\w.~+/=-]{12,})"
AFTER_FLAGS = [
    rf"""(?:{flag})(?:{_QUOTE})?([^\s"'`\\]{{4,}})"""
    for flag in (
        r"--(?i:[\w-]*(?:password|token|secret|api-?key)) +|sshpass -p *",
        r"(?:docker|podman) login (?:[^\n|;&]* )?-p +",
        r"redis-cli (?:[^\n|;&]* )?-a +",
        r"""curl [^\n]*?(?:-u|--user) +\\*["']?[\w.@-]*:""",
        r"mysql\w* (?:[^\n|;&]* )?-p",
    )
]
"""Apart, since a match of one would hide the flags between its program and its own flag."""
_APART = r"""(?:\x1b|\\+u001b)\[[\d;]*[mK]|\\+[nrt]|[ \t\r\n"'`\\=:,(>]"""
_BETWEEN = rf"(?:{_APART})(?:{_APART}|[|+\xef\xbf-]|value)*"
"""Quotes, brackets, colour codes, diff marks, and what `Redactor` joins a list's items with."""
_SURE_NAME = rf"(?i:{PASSWORD_NAME}|token|(?:{KINDS_OF_KEY})[_ .-]?key|key-data|identified by)"
NEAR_A_NAME = rf"{_SURE_NAME}{_BETWEEN}([\w+/][\w+/=.~-]{{15,}})"
QUOTED_PASSWORD = (
    r"""(?i:(?:password|identified by)(?:\\*["'], ?|\(| )|auth=\([^\s,()]+, ?|<password>)"""
    r"""(?:\\*["']([^\s"'\\]{6,})\\*["']|([^\s<>"]{6,})</)"""
)
IN_A_REQUEST = (
    r"(?:[?&](?i:key|sig|signature|x-amz-signature)=|(?i:cookie): (?:[\w-]+=[^\s;]*; )*?"
    r"[\w-]*(?i:sess|sid|auth|token)[\w-]*=)([\w%+/=.-]{16,})|://([\w-]{20,})(?::x-oauth-basic)?@"
)

SUSPECT = compiled(
    "|".join(
        (
            r"\bsk-[\w-]{20}|(?:\\[nrt]|%..|[m_])sk-[\w-]{20}",
            PREFIXED.partition("|")[2],
            rf"""{NAME}(?:{OPERATOR})(?:b?\\*"[^\n"]{{4}}|b?\\*['`].|[^\s"'`,;]{{4}})""",
            r"PRIVATE KEY",
            r"://(?:[^\s/:\"'\\]|\\+[bu])*:(?:[^\s/\"]+|[A-Za-z][\w+/=-]+)@",
            NEAR_A_NAME,
            QUOTED_PASSWORD,
            IN_A_REQUEST,
            WEBHOOK,
            IN_HEADER,
            r"--(?i:[\w-]*(?:password|token|secret|api-?key)) |sshpass -p|redis-cli ",
            r"curl [^\n]*(?:-u|--user) |(?:mysql|(?:docker|podman) login)[^\n]* -p",
        )
    )
)
"""Matches every text that holds a secret, and its JSON spelling too, at the cost of one pass."""
