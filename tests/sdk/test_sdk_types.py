"""What JSON Schemas become, as the real checkers see it."""

import runpy

import pytest

from pensieve.client.workspace.generating import typescript
from pensieve.client.workspace.generating.services import read_service, read_services
from pensieve.core.errors import ConflictError

from sdk_support import mypy, pyright, record, ref, spec, tsc
from support import ROOT, write

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


def written(**types):
    return " ".join(typescript.service_file(read_service(spec("x", types=types))).split())


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({}, "unknown"),
        (False, "never"),
        ({"type": ["string", "null"]}, "string | null"),
        ({"type": "string", "nullable": True}, "string | null"),
        ({"allOf": [ref("B")], "nullable": True}, "B | null"),
        ({"enum": ["a", 1, True, None]}, '"a" | 1 | true | null'),
        ({"allOf": [{"enum": [1, 2]}, {"enum": [2, 3]}]}, "2"),
        ({"allOf": [{"type": "number"}, WHOLE]}, "number"),
        ({"allOf": [TEXT, WHOLE]}, "never"),
        ({"items": {"anyOf": [TEXT, ref("B")]}}, "(string | B)[]"),
        ({"prefixItems": [TEXT, WHOLE], "minItems": 2, "items": False}, "[string, number]"),
        ({"additionalProperties": ref("A")}, "{ [key: string]: A }"),
        ({"patternProperties": {"^x": WHOLE}}, "{ [key: string]: number }"),
        ({"$ref": "#/$defs/B/properties/b"}, "number"),
        ({"$ref": "#/$defs/Gone"}, "unknown"),
        ({"$ref": "https://example.invalid/schema"}, "unknown"),
        ({"anyOf": [ref("A"), TEXT]}, "unknown"),
        (ref("A"), "unknown"),
        (record(["x-y"], **{"x-y": TEXT}, z=ref("A")), '{ "x-y": string; z?: A; }'),
        ({"allOf": [ref("B"), record(["b"], a=TEXT)]}, "{ a?: string; b: number; }"),
        ({"type": "object", "additionalProperties": False}, "{ [key: string]: never; }"),
    ],
)
def test_a_schema_becomes_its_type(schema, expected):
    assert f"export type A = {expected};" in written(A=schema, B=record(b=WHOLE))


def test_a_child_of_a_union_is_only_itself():
    pet = record(["name"], name=TEXT) | {"oneOf": [ref("Cat"), ref("Dog")]}
    cat, dog = ({"allOf": [ref("Pet"), record(**{key: WHOLE})]} for key in ("lives", "tricks"))
    text = written(Pet=pet, Cat=cat, Dog=dog)
    assert "export type Cat = { lives?: number; name: string; };" in text
    assert "export type Pet = Cat | Dog;" in text


def test_tangles_end_and_are_counted():
    chain = {f"T{n}": record(next=ref(f"T{n + 1}")) for n in range(3000)} | {"T3000": TEXT}
    assert read_service(spec("x", types=chain)).untyped == 0
    doubling = {f"T{n}": {"anyOf": [ref(f"T{n + 1}")] * 2, "required": ["a"]} for n in range(40)}
    assert read_service(spec("x", types=doubling)).untyped > 0
    deep = TEXT
    for _ in range(200):
        deep = {"items": deep}
    assert read_service(spec("x", types={"A": deep})).untyped == 1


@pytest.mark.parametrize("names", [("dog-api", "dog-api"), ("dog-api", "Dog_API"), ("x", "tables")])
def test_two_tools_cannot_share_a_name(names):
    specs = [spec(name, id=f"tool-{number}") for number, name in enumerate(names)]
    with pytest.raises(ConflictError, match=f'service.name "{names[1]}" is claimed by both '):
        read_services(specs)


def test_the_python_clients_of_tables_and_files_are_current():
    """If not, run scripts/sdk_services.py."""
    script = runpy.run_path(str(ROOT / "scripts/sdk_services.py"))
    kept = {file.name: file.read_text("utf-8") for file in script["FOLDER"].glob("*.py")}
    assert kept == script["files"]()


KENNEL = spec(
    "dog-api",
    [
        {
            "name": "listBreeds",
            "description": "List them.",
            "params": record(["pageSize"], pageSize=WHOLE, size=ref("Size"), **{"from": TEXT}),
            "result": {"type": "array", "items": ref("Breed")},
        },
        {"name": "list", "result": {"type": "array", "items": ref("Event")}},
    ],
    {
        "Size": {"enum": ["small", "large"]},
        "Breed": record(
            ["name", "parent", "x-rank"],
            name=TEXT,
            parent={"anyOf": [ref("Breed"), {"type": "null"}]},
            **{"x-rank": {"additionalProperties": WHOLE}},
        ),
        "Event": {
            "oneOf": [
                record(["kind", "litter"], kind={"const": "birth"}, litter=WHOLE),
                record(["kind", "prize"], kind={"const": "show"}, prize=TEXT),
            ]
        },
    },
)
TYPESCRIPT = """
import { Connector, DogApi, InvalidParamsError } from "@pensieve/sdk";
const dogs: DogApi.Client = Connector.create(DogApi);
const [breed]: DogApi.Breed[] = await dogs.listBreeds({ pageSize: 3, size: "small", from: "a" });
const rank: number | undefined = breed.parent?.parent?.["x-rank"].world;
for (const event of await dogs.list()) if (event.kind === "show") event.prize.trim();
const code = (error: unknown) => (error instanceof InvalidParamsError ? error.code + 1 : 0);
// @ts-expect-error
await dogs.listBreeds({ pageSize: 3, size: "huge" });
// @ts-expect-error
await dogs.listBreeds();
// @ts-expect-error
breed.parent.name;
"""
PYTHON = """
from typing import assert_type
from pensieve.sdk import Connector, DogApi, InvalidParamsError
from pensieve.sdk import CatApi  # type: ignore[attr-defined]

dogs: DogApi.Client = Connector.create(DogApi)
breed = dogs.list_breeds(page_size=3, size="small", from_="a")[0]
parent: DogApi.Breed | None = breed["parent"]
breed["parent"]["name"]  # type: ignore[index]
assert_type(breed["x-rank"]["world"], int)
for event in Connector.create(DogApi).list():
    if event["kind"] == "show":
        assert_type(event["prize"], str)
assert_type(InvalidParamsError("").number, int)
dogs.list_breeds(page_size=3, size="huge")  # type: ignore[arg-type]
dogs.list_breeds()  # type: ignore[call-arg]
"""


@pytest.mark.slow
def test_checkers_take_right_calls_and_refuse_wrong_ones(cli, fake, folder):
    fake.specs = [KENNEL]
    cli.json("setup", "--server", fake.url, "--token", "secret", cwd=folder)
    write(folder, {"use.ts": TYPESCRIPT, "use.py": PYTHON})
    tsc(folder, "use.ts")
    mypy(folder, "use.py")
    write(folder, {"pyrightconfig.json": '{"reportUnnecessaryTypeIgnoreComment": "error"}'})
    pyright(folder, "use.py")
