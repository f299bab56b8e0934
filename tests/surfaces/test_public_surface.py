"""Nothing that has been public is removed or changed."""

import json
from argparse import ArgumentParser

import pytest
from public_surface import RECORD, breaks, current, of_command, of_input, of_python
from pydantic import create_model


def test_the_record_still_holds_and_has_everything(tmp_path):
    then, now = json.loads(RECORD.read_text()), current(tmp_path)
    assert breaks(then, now) == []
    unrecorded = [name for name, facts in now.items() if facts != then.get(name)]
    assert unrecorded == [], "Run: PYTHONPATH=tests .venv/bin/python -m public_surface"


def command(*arguments):
    parser = ArgumentParser(prog="a")
    for name, options in arguments:
        parser.add_argument(name, **options)
    return dict(of_command(parser))


def function(value):
    return dict(of_python("a", value))


def body(**fields):
    schema = create_model("Body", **fields).model_json_schema()
    return {"a": list(of_input(schema, schema, ""))}


@pytest.mark.parametrize(
    ("then", "now", "is_break"),
    [
        (command(("--b", {})), command(("--b", {}), ("--c", {})), False),
        (command(("b", {})), command(("b", {"nargs": "?"})), False),
        (command(("--b", {})), command(), True),
        (command(("--b", {})), command(("--b", {"action": "store_true"})), True),
        (command(), command(("b", {})), True),
        (command(("b", {"choices": "xy"})), command(("b", {"choices": "x"})), True),
        (function(lambda b: 0), function(lambda b=1, c=2: 0), False),
        (function(lambda b, c: 0), function(lambda c, b: 0), True),
        (function(lambda b: 0), function(lambda *, b: 0), True),
        (function(lambda b=1: 0), function(lambda b: 0), True),
        (body(b=(int, ...)), body(b=(int | str, 1), c=(int, 1)), False),
        (body(b=(int, 1)), body(b=(str, "")), True),
        (body(b=(int, 1)), body(b=(int, 1), c=(int, ...)), True),
        (body(), {}, True),
    ],
)
def test_what_counts_as_a_break(then, now, is_break):
    assert bool(breaks(then, now)) is is_break
