"""Whatever a tool calls things, or says of them, stays a name or a comment."""

import ast
import json
import random
import re

import pytest

from pensieve.client.workspace.generating import python, tree
from pensieve.client.workspace.generating.services import OWN, names_of, read_service

from sdk_support import mypy, pyright, ref, spec, tsc
from support import write

WORDS = (
    "Connector Client Promise Object Array Record Symbol Error RpcError undefined globalThis index "
    "runtime transport invoke call bind toolId params default class new delete import export then "
    "constructor prototype __proto__ toString await None True self others list str dict builtins "
    "Any Literal TypedDict Union TOOL_ID _call _calling __init__ __class__ from lambda type con "
    "a_b aB a-b A 1 a2 ﬁle é 名前 😀"
).split()
BREAKOUTS = [
    "*/ globalThis.ran = 1; /*",
    "*\u200b/ globalThis.ran = 1; /*",
    "\n/ globalThis.ran = 1; /*",
    '"; globalThis.ran = 1; "',
    "`${globalThis.ran = 1}`",
    '"""; raise SystemExit(9); """',
    "'); raise SystemExit(9) #",
    "\n@ts-expect-error",
    "\n@jsxImportSource npm:gone",
    '\n/// <reference path="gone.ts" />',
    "\n//# sourceMappingURL=gone.map",
    "\n# mypy: no-such-option",
    "\n# -*- coding: utf-7 -*-",
    "../../outside",
    *("\\", '"', '""', "'", "*", "/", "\\u000a", "\\N{", "{0}", " ", ""),
    *"\r\n\x00\x0b\x0c\x1c\x85\u2028\u2029\u202e\ufeff\ud800",
]
TYPES = ("string", "integer", "number", "boolean", "null", "array", "object")


class Maker:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.keys = [self.text() for _ in range(6)]

    def text(self):
        pick = self.random
        if pick.random() < 0.5:
            return pick.choice(WORDS)
        return "".join(pick.choices([*WORDS[::4], *BREAKOUTS], k=pick.randint(1, 3)))

    def several(self, make, most=3):
        return [make() for _ in range(self.random.randint(0, most))]

    def schema(self, depth=0):
        def inner():
            return self.schema(depth + 1)

        pick = self.random
        pointer = pick.choice(self.keys).replace("~", "~0").replace("/", "~1")
        makers = [
            lambda: {"type": pick.choice(TYPES)},
            lambda: {"type": pick.sample(TYPES, 2), "default": self.text()},
            lambda: ref(pointer),
            lambda: {"enum": [*self.several(self.text), pick.choice([None, -1, 1.5, True, 1e300])]},
            lambda: {"const": self.text()},
            lambda: {pick.choice(["type", "enum", "$ref", "allOf", "items"]): self.text()},
            lambda: {pick.choice(["anyOf", "oneOf", "allOf"]): self.several(inner)},
            lambda: {"items": inner()},
            lambda: {"prefixItems": [inner(), inner()], "minItems": 2, "maxItems": 2},
            lambda: {"additionalProperties": pick.choice([True, False, inner()])},
            *[lambda: self.record(depth)] * 3,
        ]
        schema = {"description": self.text(), "nullable": pick.random() < 0.1}
        for make in pick.choices(makers[: 6 if depth > 2 else None], k=pick.choice([1, 1, 1, 2])):
            schema |= make()
        return schema

    def record(self, depth):
        fields = dict(self.several(lambda: (self.text(), self.schema(depth + 1)), 5))
        return {"type": "object", "properties": fields, "required": list(fields)[::2]}

    def spec(self):
        methods = [
            {"name": name, "description": self.text(), "params": params, "result": self.schema()}
            for name, params in {self.text(): self.record(0) for _ in range(5)}.items()
        ]
        types = {key: self.schema() for key in self.keys}
        return spec(self.text(), methods, types, self.text(), id=self.text() + "!")


def hostile_specs(seeds):
    named = {names_of(each)[0].lower(): each for each in (Maker(seed).spec() for seed in seeds)}
    return [each for name, each in named.items() if name not in OWN]


@pytest.mark.parametrize("seed", range(3))
def test_text_stays_text(seed):
    for each in hostile_specs(range(seed * 15, seed * 15 + 15)):
        service = read_service(each)
        files = tree.render([service], [])
        assert all(re.fullmatch(r"([a-z_]+/)*[a-z_][a-z0-9_-]*\.\w+", name) for name in files)
        assert all(line.isprintable() for text in files.values() for line in text.split("\n"))
        module = ast.parse(python.service_file(service))
        called = {ast.unparse(n.func) for n in ast.walk(module) if isinstance(n, ast.Call)}
        assert called <= {"self._call", "TypedDict", "Client"}
        exec(compile(module, "service", "exec"), {})


CALL_ALL_TS = """
import * as sdk from "@pensieve/sdk";
const sent: unknown[] = [];
for (const name of JSON.parse((globalThis as any).process.argv[2])) {
  const client: any = await sdk.Connector.create((sdk as any)[name]);
  for (const method of Object.values<any>(client)) sent.push(await method({}));
}
console.log(JSON.stringify({ sent, ran: "ran" in globalThis }));
"""
CALL_ALL_PY = """
import inspect, json, sys
from pensieve import sdk
sent = []
for name in json.loads(sys.argv[1]):
    client = sdk.Connector.create(getattr(sdk, name))
    for key in vars(type(client)):
        if not key.startswith("_"):
            takes = inspect.signature(method := getattr(client, key)).parameters.values()
            sent.append(method(**{p.name: 0 for p in takes if p.kind is p.KEYWORD_ONLY}))
print(json.dumps({"sent": sent}))
"""


@pytest.mark.slow
def test_it_compiles_and_calls_what_the_server_named(cli, fake, folder):
    fake.specs = hostile_specs(range(25))
    cli.json("setup", "--server", fake.url, "--token", "secret", cwd=folder)
    write(folder, {"all.ts": CALL_ALL_TS, "all.py": CALL_ALL_PY})
    names = json.dumps([names_of(each)[0] for each in fake.specs])
    methods = [(each["toolId"], method) for each in fake.specs for method in each["methods"]]

    answers = {}
    for script in ("all.ts", "all.py"):
        done = cli.run("run", script, names, cwd=folder)
        assert done.returncode == 0, done.stderr
        answers[script] = json.loads(done.stdout)
        sent = [(each["toolId"], each["method"]) for each in answers[script]["sent"]]
        assert sent == [(id, method["name"]) for id, method in methods]
    assert not answers["all.ts"]["ran"]
    keys = [list(each["params"]) for each in answers["all.py"]["sent"]]
    assert keys == [list(method["params"]["properties"]) for _, method in methods]

    tsc(folder, "all.ts")
    mypy(folder, "-p", python.PACKAGE)
    pyright(folder, f"{python.PACKAGE}/")
