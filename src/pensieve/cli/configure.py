"""`scope`, `settings` and `completion`."""

from __future__ import annotations

import json
import os
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from pensieve.cli.parser import FOLDER_ARGUMENTS, build_parser
from pensieve.cli.terminal import client_for, harmless, print_json, styled
from pensieve.core.paths import real

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json


def _print_scopes(arguments: Namespace, saved: Json, only: str | None = None) -> None:
    if arguments.json:
        print_json(saved)
        return
    for name in [only] if only else saved["scopes"]:
        print(styled(name, "bold") + (" (default_scope)" if name == saved["default_scope"] else ""))
        for source in saved["scopes"][name]:
            print(harmless(f"    {source}"))
    if not saved["scopes"]:
        print("There are no saved scopes.")


def list_scopes(arguments: Namespace) -> None:
    _print_scopes(arguments, client_for(arguments).scopes())


def save_scope(arguments: Namespace) -> None:
    sources = [real(each) if os.path.isdir(real(each)) else each for each in arguments.sources]
    _print_scopes(
        arguments, client_for(arguments).save_scope(arguments.name, sources), arguments.name
    )


def delete_scope(arguments: Namespace) -> None:
    _print_scopes(arguments, client_for(arguments).delete_scope(arguments.name))


def _print_settings(arguments: Namespace, settings: Json, only: str | None = None) -> None:
    if arguments.json:
        print_json(settings)
        return
    for name in [only] if only else settings:
        print(f"{styled(name, 'bold')} = {json.dumps(settings[name], ensure_ascii=False)}")


def list_settings(arguments: Namespace) -> None:
    _print_settings(arguments, client_for(arguments).settings())


def set_setting(arguments: Namespace) -> None:
    try:
        value = json.loads(arguments.value)
    except ValueError:
        value = arguments.value
    _print_settings(
        arguments, client_for(arguments).update_settings({arguments.name: value}), arguments.name
    )


def unset_setting(arguments: Namespace) -> None:
    _print_settings(
        arguments, client_for(arguments).update_settings({arguments.name: None}), arguments.name
    )


def completion(arguments: Namespace) -> None:
    import shtab

    def complete_folders(parser: ArgumentParser) -> None:
        for action in parser._actions:
            if action.dest in FOLDER_ARGUMENTS:
                action.complete = shtab.DIRECTORY  # type: ignore[attr-defined]
            if isinstance(action.choices, dict):
                for command in action.choices.values():
                    complete_folders(command)

    complete_folders(parser := build_parser())
    print(shtab.complete(parser, arguments.shell))
