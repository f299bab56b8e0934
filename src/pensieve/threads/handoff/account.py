"""What a successor needs from a session, picked from its events by rule and kept word for word."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pensieve.sources.transcripts import events as ev
from pensieve.sources.transcripts.wording import arguments_of
from pensieve.threads.commands import simple_commands
from pensieve.threads.handoff.budget import clipped
from pensieve.threads.handoff.opening import is_brief, sources_in
from pensieve.threads.shell.tests import outcome_of
from pensieve.threads.trace import ASKING_TOOLS

MOST_KEPT = 40
"""Of each kind, the latest."""
_TEXT_CHARS, _SENTENCE_CHARS, _COMMAND_CHARS, _OUTPUT_CHARS, _OUTPUT_LINES = 8000, 500, 300, 900, 8
_CODE = re.compile(r"```.*?(?:```|$)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<!e\.g\.)(?<!i\.e\.)(?<=[.!?])\s+|\n")
_DECIDES = re.compile(
    r"\b(?:decided|decision|chose|opted|settled on|(?:going|went|go|stick(?:ing)?) with|instead"
    r"|rather than|switch(?:ed|ing) to|on purpose|deliberately|trade-?off"
    r"|(?:I|we)(?:['’]\w+)? (?:will )?(?:use|used|keep|kept|left|leave|put|made)\b.*?"
    r"\b(?:because|since|so that))\b",
    re.IGNORECASE,
)
_GIVES_UP = re.compile(
    r"\b(?:(?:did|does|wo|would|will)(?:n['’]t| not) (?:work|help|fix)|dead end|gave up"
    r"|(?:I|we)(?:['’]ve| have)? (?:tried|reverted|undid|backed|rolled back)|still fails?)\b",
    re.IGNORECASE,
)
_ASSENT = re.compile(
    r"(?:(?:y|yes|yep|ok|okay|sure|thanks|please|continue|proceed|go on|go ahead|do it)\W*+){0,5}",
    re.IGNORECASE,
)
_HOUSEKEEPING = frozenset("/rename /branch /fork /resume /export /model /add-dir /compact".split())
"""These speak to the client, whatever words follow them."""
_ASKING_PROGRAMS = frozenset(
    "cd ls cat head tail sed wc grep rg find fd which command type test [ diff cmp echo".split()
)
"""Their failure is an answer, such as that nothing matches."""
_ASKING_GIT = frozenset("grep diff show log status rev-parse config check-ignore".split())


class Said(NamedTuple):
    turn: int
    text: str
    how: str = ""
    """Our own words for what kind of thing it is."""


@dataclass(slots=True)
class Account:
    request: str = ""
    sources: list[str] = field(default_factory=list)
    """The threads whose brief it began with."""
    steering: deque[Said] = field(default_factory=lambda: deque(maxlen=MOST_KEPT))
    """The person's later prompts, and their answers to the agent's questions."""
    decisions: dict[str, Said] = field(default_factory=dict)
    failures: dict[str, Said] = field(default_factory=dict)
    """A command is dropped once it has been run again and has worked."""
    summary: str = ""
    last_words: str = ""


def account_of(events: Iterable[tuple[int, ev.Event]]) -> Account:
    account, calls, result = Account(), dict[str, ev.Call](), ev.Result("", "")
    for turn, event in events:
        match event:
            case ev.Prompt(kind="typed" | "brief" | "slash"):
                calls.clear()
                _prompt(account, turn, event)
            case ev.Reply():
                account.last_words = clipped(event.text, _TEXT_CHARS)
                _reply(account, turn, event.text)
            case ev.Call():
                calls[event.id] = event
            case ev.Result():
                result = event
                if call := calls.pop(event.call, None):
                    _result(account, turn, call, event)
            case ev.Command():
                _command(account, turn, event, result.text if result.call == event.call else "")
            case ev.Compaction() if event.summary:
                account.summary = clipped(event.summary, _TEXT_CHARS)
    return account


def _prompt(account: Account, turn: int, prompt: ev.Prompt) -> None:
    text = clipped(prompt.text.strip(), _TEXT_CHARS)
    if is_brief(text):
        account.sources += sources_in(prompt.text)
    elif (prompt.kind == "slash" and _is_no_request(text)) or _ASSENT.fullmatch(text):
        return
    elif account.request or account.sources:
        account.steering.append(Said(turn, text))
    else:
        account.request = text


def _is_no_request(command: str) -> bool:
    return command.count(" ") < 2 or command.partition(" ")[0] in _HOUSEKEEPING


def _reply(account: Account, turn: int, text: str) -> None:
    for sentence in _sentences(text):
        if _GIVES_UP.search(sentence):
            _keep(account.failures, sentence, Said(turn, sentence, "it said"))
        elif _DECIDES.search(sentence):
            _keep(account.decisions, sentence, Said(turn, sentence))


def _sentences(text: str) -> Iterator[str]:
    """A question decides nothing."""
    for each in _SENTENCE_END.split(_CODE.sub("\n", text).replace("**", "")):
        sentence = each.strip(" \t\r*#>-")
        if " " in sentence and not sentence.endswith("?"):
            yield clipped(sentence, _SENTENCE_CHARS)


def _result(account: Account, turn: int, call: ev.Call, result: ev.Result) -> None:
    if call.tool.lower() in ASKING_TOOLS:
        if result.outcome == "ok":
            account.steering.append(Said(turn, clipped(result.text, _TEXT_CHARS), "an answer"))
    elif result.outcome == "refused":
        asked = f"$ {call.command}" if call.command else f"{call.tool} {arguments_of(call)}"
        text = clipped(asked, _COMMAND_CHARS)
        _keep(account.failures, text, Said(turn, text, "not allowed"))


def _command(account: Account, turn: int, command: ev.Command, output: str) -> None:
    text = clipped(f"$ {command.text}", _COMMAND_CHARS)
    tests = outcome_of(command.text, command.exit, output)
    if tests == "failed" or (command.exit and not _only_asks(command.text)):
        lines = [line for line in output[-_OUTPUT_CHARS:].splitlines() if line.strip()]
        how = "tests failed" if tests == "failed" else f"exit status {command.exit}"
        _keep(account.failures, text, Said(turn, "\n".join([text, *lines[-_OUTPUT_LINES:]]), how))
    elif command.exit == 0 and tests != "unknown":
        account.failures.pop(text, None)


def _only_asks(command: str) -> bool:
    return all(
        program in _ASKING_PROGRAMS or (program == "git" and not _ASKING_GIT.isdisjoint(words[:1]))
        for program, *words in simple_commands(command)
    )


def _keep(kept: dict[str, Said], key: str, said: Said) -> None:
    kept.pop(key, None)
    kept[key] = said
    if len(kept) > MOST_KEPT:
        del kept[next(iter(kept))]
