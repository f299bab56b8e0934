"""Every command with its arguments, as `--help` has them."""

from argparse import SUPPRESS, Action, ArgumentParser
from collections.abc import Iterator

from pensieve.cli.parser import build_parser
from scripts.references.markdown import table

_SHARED = {"--help", "--json", "--data", "--port", "--repos"}


def reference() -> str:
    root = build_parser()
    everywhere = table(["Flag", "Meaning"], (_row(a) for a in root._actions if a.option_strings))
    sections = [f"## pensieve\n\n{root.description}\n\n{everywhere}"]
    for name, parser in _below(root).items():
        rows = [_command(each) for each in _leaves(parser)]
        sections.append(f"## {name}\n\n{table(['Command', 'Does', 'Arguments'], rows)}")
    return "\n".join(sections)


def _below(parser: ArgumentParser) -> dict[str, ArgumentParser]:
    return next((a.choices for a in parser._actions if isinstance(a.choices, dict)), {})


def _leaves(parser: ArgumentParser) -> Iterator[ArgumentParser]:
    if parser.get_default("run"):
        yield parser
    for each in _below(parser).values():
        yield from _leaves(each)


def _command(parser: ArgumentParser) -> list[str]:
    own = [
        each
        for each in parser._actions
        if _SHARED.isdisjoint(each.option_strings) and not isinstance(each.choices, dict)
    ]
    usage = [parser.prog, *(_spelt(a) for a in own if a.required or not a.option_strings)]
    rows = [_row(each) for each in own if each.help or each.option_strings]
    listed = [f"{name}: {text}" if text else name for name, text in rows]
    return [f"`{' '.join(usage)}`", parser.description or "", "<br>".join(listed)]


def _row(action: Action) -> list[str]:
    text = "" if action.help in (None, SUPPRESS) else str(action.help) % vars(action)
    name = _spelt(action) if action.option_strings else _value(action)
    return [f"`{name}`", text.replace("<", "&lt;")]


def _value(action: Action) -> str:
    choices = action.choices and "|".join(map(str, action.choices))
    return str(action.metavar or choices or action.dest.upper())


def _spelt(action: Action) -> str:
    shapes = {0: "", "?": "[{}]", "*": "[{}…]", "...": "[{}…]", "+": "{}…"}
    value = shapes.get(action.nargs, "{}").format(_value(action))
    return f"{', '.join(action.option_strings)} {value}".strip()
