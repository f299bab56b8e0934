"""Every file of an SDK, by its path in the folder."""

import json
from collections.abc import Sequence
from importlib.resources import files

from pensieve.client.workspace.failures import KINDS, REMEDIES
from pensieve.client.workspace.generating import python, typescript
from pensieve.client.workspace.generating.services import OWN
from pensieve.client.workspace.generating.shapes import Service
from pensieve.core.build import VERSION

PYTHON_FOLDER = f"python/{python.PACKAGE}"
_RUNTIME = ("runtime.ts", "errors.ts", "transport.ts")
_PACKAGE = {
    "name": "@pensieve/sdk",
    "version": VERSION,
    "private": True,
    "type": "module",
    "main": "./index.ts",
    "types": "./index.ts",
    "exports": {".": "./index.ts", "./package.json": "./package.json"},
}


def render(services: Sequence[Service], ask: Sequence[str]) -> dict[str, str]:
    """`ask` is the command that prints the server's origin and the agent's token."""
    runtime = files(__package__) / "runtime"
    tools = [each for each in services if each.tool_id not in OWN]
    return {
        "package.json": json.dumps(_PACKAGE, indent=2) + "\n",
        "index.ts": typescript.index(services),
        "config.ts": _config(ask),
        **{n: f"{typescript.HEADER}\n{(runtime / n).read_text('utf-8')}" for n in _RUNTIME},
        **{f"services/{each.file}.ts": typescript.service_file(each) for each in services},
        f"{PYTHON_FOLDER}/__init__.py": python.index(tools),
        **{python_path(each.file): python.service_file(each) for each in services},
    }


def python_path(file: str) -> str:
    return f"{PYTHON_FOLDER}/{python.module_name(file)}.py"


def _config(ask: Sequence[str]) -> str:
    failures = (
        f'  "{number}": [errors.{kind.__name__}, {json.dumps(REMEDIES.get(number, ""))}],'
        for number, kind in KINDS.items()
    )
    lines = [
        typescript.HEADER,
        'import * as errors from "./errors.js";',
        "",
        f"export const ASK: string[] = {json.dumps(ask)};",
        "",
        "type Failure = [kind: typeof errors.RpcError, remedy: string];",
        "export const FAILURES: { [code: string]: Failure | undefined } = {",
        *failures,
        "};",
    ]
    return "\n".join([*lines, ""])
