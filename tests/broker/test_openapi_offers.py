"""From a document to methods, and from arguments to a request. Nothing here uses a socket."""

import copy
import json
from contextlib import suppress
from random import Random
from urllib.parse import parse_qsl, unquote

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from pensieve.core.errors import InvalidRequestError, PensieveError, TooLargeError
from pensieve.workspace.broker.calling import checking
from pensieve.workspace.broker.calling.requests import build
from pensieve.workspace.broker.names import distinct_names, method_name, service_name
from pensieve.workspace.broker.offers.documents import load
from pensieve.workspace.broker.offers.openapi import address_of, offer_of

from broker_support import document, kennel

HOME = "https://api.example.com/v1"


def offer(paths, **rest):
    return offer_of(document(paths, **rest), HOME)


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def taking(schema, media="application/json", **content):
    body = {"required": True, "content": {media: {"schema": schema, **content}}}
    return {"/things": {"post": {"requestBody": body}}}


def sent(found, arguments, key=""):
    method = found.methods[0]
    checking.check(arguments, method.params, found.types)
    return build(method.plan, arguments, HOME, found.routes, key)


def with_parameter(place, path="/things", **more):
    return offer({path: {"get": {"parameters": [{"name": "id", "in": place, **more}]}}})


def test_yaml_is_read_as_the_json_that_it_stands_for():
    text = """\ufeff# A comment\r
base: &base {a: 1, b: 2}
merged: {<<: *base, b: 3}
200: [no, on, 2020-01-01, 012, 1_000, 12:30, 1.5, 1e3, "7", True, ~, =]
"""
    assert load(text) == {
        "base": {"a": 1, "b": 2},
        "merged": {"a": 1, "b": 3},
        "200": ["no", "on", "2020-01-01", "012", "1_000", "12:30", 1.5, 1e3, "7", True, None, "="],
    }
    api = kennel().openapi()
    assert load(yaml.safe_dump(api)) == load(json.dumps(api)) == api


_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(20))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<!doctype html>", "web page"),
        ('{"openapi": "3.0.0",\n "paths": ', "neither JSON nor YAML.*line 2"),
        ("a: 1\n b: 2", "line 2"),
        ("", "not an OpenAPI"),
        ("[1]", "not an OpenAPI"),
        ("openapi: 1.2", "not an OpenAPI"),
        ("a: &a [*a]", "before it is complete"),
        pytest.param(_BOMB, "aliases", id="bomb"),
        pytest.param("[" * 200_000, "nest", id="deep"),
        pytest.param('{"a":' * 200_000, "nest", id="deep-json"),
    ],
)
def test_what_is_no_document_is_named(text, cause):
    with pytest.raises(PensieveError, match=cause):
        offer_of(load(text), HOME)


_SWAGGER = {"swagger": "2.0", "host": "h.example", "basePath": "/v2"}
_VARIABLES = [{"url": "https://{zone}.example", "variables": {"zone": {"default": "eu"}}}]


@pytest.mark.parametrize(
    ("given", "url", "source", "expected"),
    [
        (document(url="/v3"), "", "http://a.example/doc/api.json", "http://a.example/v3"),
        (document(servers=[]), "", "http://a.example/openapi.json", "http://a.example/"),
        (document(url="/v3"), "http://b.example", "", "http://b.example/v3"),
        (document(url="/v3"), "http://b.example/own", "", "http://b.example/own"),
        (document(url="//c.example"), "http://b.example", "", "http://b.example"),
        (document(url=" \t//c.example"), "http://b.example", "", "http://b.example"),
        (document(url="https:/x"), "http://b.example", "", "http://b.example"),
        (document(servers=_VARIABLES), "", "", "https://eu.example"),
        (_SWAGGER, "", "", "https://h.example/v2"),
        (_SWAGGER | {"schemes": ["http"]}, "", "", "http://h.example/v2"),
        (_SWAGGER, "http://b.example", "", "http://b.example/v2"),
    ],
)
def test_where_the_service_is(given, url, source, expected):
    assert address_of(given, url, source) == expected


def test_a_document_with_no_server_needs_a_url():
    with pytest.raises(InvalidRequestError, match="Give its URL"):
        address_of(document(servers=[]), "", "")


def test_names():
    given = ["listPets", "repos/get-by-ID", "HTTPStatus", "2fa", "café", "x(){};*/", "一覧"]
    assert list(map(method_name, given)) == [
        *("listPets", "reposGetById", "httpStatus", "call2fa", "cafe", "x", "")
    ]
    assert {service_name(each) for each in ("Dog API", "dog_api", "DogApi")} == {"dog-api"}
    assert offer({"/pets/{id}/toys": {"get": {}}}).methods[0].name == "getPetsByIdToys"
    wanted = [("new", "get"), ("old", "get"), ("own", "get2")]
    assert distinct_names(wanted, {}) == {"new": "get", "old": "get3", "own": "get2"}
    assert distinct_names(wanted, {"old": "get"})["old"] == "get"


def test_what_cannot_be_offered_is_counted():
    remote = {"$ref": "https://elsewhere.example/schema.json"}
    reply = {"200": {"content": {"application/json": {"schema": remote}}}}
    found = offer(
        {
            **taking(ref("Outer")),
            "/fine": {"get": {"responses": reply}, "trace": {}},
            "/away": {"get": {"servers": [{"url": "https://uploads.example"}]}},
            "/../up": {"get": {}},
            "/lacking": {"get": {"parameters": [{"$ref": "#/nowhere"}]}},
            "/loop": {"$ref": "#/paths/~1loop"},
            "/file": {"$ref": "file:///paths.yaml"},
        },
        components={"schemas": {"Outer": {"items": remote}}},
    )
    assert [each.operation for each in found.methods] == ["GET /fine"]
    assert len(found.skipped) == 7
    assert "elsewhere.example" not in json.dumps(found.types)


_CYCLES = {
    "Tree": {"properties": {"children": {"items": ref("Tree")}, "n": {"type": "integer"}}},
    "Pet": {"oneOf": [ref("Cat")], "required": ["kind"]},
    "Cat": {"allOf": [ref("Pet"), {"required": ["lives"]}]},
    "Self": ref("Self"),
    "Row": {"required": ["id", "a"], "properties": {"id": {"readOnly": True}}},
}


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"type": "string", "nullable": True}, None, 1),
        ({"type": "string", "enum": ["a"], "nullable": True}, None, "b"),
        ({"allOf": [ref("Row")], "nullable": True}, None, {}),
        ({"type": ["string", None]}, None, 1),
        ({"minimum": 1, "exclusiveMinimum": True}, 2, 1),
        ({"multipleOf": 0.01}, 19.99, 19.995),
        ({"type": "integer", "required": True, "maximum": "9", "enum": 3}, 10, "a"),
        ({"items": [{"type": "string"}], "additionalItems": False}, ["a"], ["a", "b"]),
        ({"pattern": "^[\\u0041-\\u005A]+$"}, "AZ", "az"),
        ({"pattern": "^(?!x)", "maxLength": 1}, "a", "aa"),
        ({"uniqueItems": True}, [{"a": 1}, {"a": 2}], [{"a": 1, "b": 2}, {"b": 2, "a": 1}]),
        ({"patternProperties": {"^x": {}}, "additionalProperties": False}, {"x1": 1}, {"y": 1}),
        ({"$id": "https://other.example", "items": ref("Row")}, [{"a": 1}], [{"id": 1}]),
        (ref("Tree"), {"children": [{"children": []}]}, {"children": [{"n": "one"}]}),
        (ref("Pet"), {"kind": "cat", "lives": 9}, {"kind": "cat"}),
        (ref("Self") | {"type": "string"}, "a", 1),
    ],
)
def test_arguments_are_checked(schema, good, bad):
    found = offer(taking(schema), components={"schemas": _CYCLES})
    assert json.loads(sent(found, {"body": good}).content) == good
    with pytest.raises(InvalidRequestError, match=r"^body"):
        sent(found, {"body": bad})


def test_a_read_only_field_is_required_only_of_results():
    paths = taking(ref("Row"))
    paths["/things"]["post"]["responses"] = {"200": paths["/things"]["post"]["requestBody"]}
    types = offer(paths, components={"schemas": _CYCLES}).types
    assert (types["Row"]["required"], types["RowInput"]["required"]) == (["id", "a"], ["a"])


def test_no_schema_can_hang_the_check(monkeypatch):
    monkeypatch.setattr(checking, "CHECK_SECONDS", 0.1)
    evil, text = "^(a+)+$", "a" * 5000 + "!"
    for schema, value in (
        ({"pattern": evil}, text),
        ({"patternProperties": {evil: {}}, "additionalProperties": False}, {text: 1}),
    ):
        with pytest.raises(InvalidRequestError):
            sent(offer(taking(schema)), {"body": value})
    doubling = {f"T{n}": {"allOf": [ref(f"T{n + 1}")] * 2} for n in range(40)} | {"T40": {}}
    with pytest.raises(TooLargeError, match="could not be checked"):
        sent(offer(taking(ref("T0")), components={"schemas": doubling}), {"body": 1})
    with pytest.raises(TooLargeError, match="nested"):
        sent(offer(taking({})), {"body": json.loads("[" * 70 + "]" * 70)})


_LIST, _OBJECT = ["a b", "c,d"], {"R": 1, "G": True}


@pytest.mark.parametrize(
    ("place", "style", "explode", "value", "expected"),
    [
        ("path", "simple", False, _LIST, "/a%20b,c%2Cd"),
        ("path", "simple", True, _OBJECT, "/R=1,G=true"),
        ("path", "simple", False, "a/b?c#d", "/a%2Fb%3Fc%23d"),
        ("path", "label", True, _LIST, "/.a%20b.c%2Cd"),
        ("path", "matrix", False, _OBJECT, "/;id=R,1,G,true"),
        ("path", "matrix", True, _LIST, "/;id=a%20b;id=c%2Cd"),
        ("path", "matrix", True, _OBJECT, "/;R=1;G=true"),
        ("query", "form", True, _LIST, "?id=a%20b&id=c%2Cd"),
        ("query", "form", False, _LIST, "?id=a%20b,c%2Cd"),
        ("query", "form", True, _OBJECT, "?R=1&G=true"),
        ("query", "form", True, 3.0, "?id=3"),
        ("query", "form", True, None, ""),
        ("query", "spaceDelimited", False, [1, 2], "?id=1%202"),
        ("query", "pipeDelimited", False, [1, 2], "?id=1%7C2"),
        ("query", "deepObject", True, {"a": {"b": [7]}}, "?id%5Ba%5D%5Bb%5D%5B0%5D=7"),
    ],
)
def test_parameter_styles(place, style, explode, value, expected):
    path = "/things/{id}" if place == "path" else "/things"
    found = with_parameter(place, path, style=style, explode=explode)
    assert sent(found, {"id": value}).url == f"{HOME}/things{expected}"


def test_one_name_in_several_places():
    places = [{"name": "body", "in": each} for each in ("query", "header", "cookie")]
    paths = taking({})
    paths["/things"]["parameters"] = [*places, {"name": "Host", "in": "header"}]
    arguments = {"body": 1, "body_header": [2, 3], "body_cookie": "a; b=c", "body2": 4}
    found = offer(paths)
    assert list(found.methods[0].params["properties"]) == list(arguments)
    request = sent(found, arguments)
    assert (request.url.query, request.headers["body"], request.content) == (b"body=1", "2,3", b"4")
    assert request.headers["cookie"] == "body=a%3B%20b%3Dc"


@pytest.mark.parametrize(
    "value",
    ["", ".", "..", "../admin", "a/..", "..\\a", "%2e%2e", "/", "a\r\n", None, "ME", "7/keys"],
)
def test_a_path_argument_cannot_reach_another_path(value):
    paths = {path: {"get": {}} for path in ("/users/{id}", "/users/me", "/users/{id}/keys")}
    paths["/users/{id}"]["parameters"] = [{"name": "id", "in": "path"}]
    with pytest.raises(InvalidRequestError):
        sent(offer(paths), {"id": value})


def test_an_argument_cannot_set_what_is_not_its_own():
    with pytest.raises(InvalidRequestError, match="one line"):
        sent(with_parameter("header"), {"id": "a\r\nHost: other"})
    for name in ("api_key", "_method"):
        with pytest.raises(InvalidRequestError, match="cannot set"):
            sent(with_parameter("query"), {"id": {name: "mine"}}, key="api_key")
    with pytest.raises(InvalidRequestError, match=r"'Host' is not expected \(it takes id\)"):
        sent(with_parameter("query"), {"Host": "other"})


_TEXT = st.text(st.sampled_from("a/.%2eE?#&=@:\\ ;+é{}\0"), max_size=8)


@given(_TEXT, _TEXT)
def test_any_text_stays_in_its_place(step, word):
    found = offer({"/a/{step}/b": {"get": {"parameters": [{"name": "q", "in": "query"}]}}})
    try:
        url = sent(found, {"step": step, "q": word}).url
    except InvalidRequestError:
        return
    path, query = url.raw_path.decode().split("?")
    assert url.host == "api.example.com"
    assert list(map(unquote, path.split("/"))) == ["", "v1", "a", step, "b"]
    assert parse_qsl(query, keep_blank_values=True) == [("q", word)]


def test_bodies():
    deep = {"meta": {"style": "deepObject", "explode": True}}
    form = offer(taking({}, "application/x-www-form-urlencoded", encoding=deep))
    request = sent(form, {"body": {"a": [1, "&"], "meta": {"k": "v"}, "o": {"x": 1}}})
    pairs = [("a", "1"), ("a", "&"), ("meta[k]", "v"), ("o", '{"x":1}')]
    assert parse_qsl(request.content.decode()) == pairs
    assert sent(offer(taking({}, "application/xml")), {"body": "<é/>"}).content == "<é/>".encode()
    binary = offer(taking({"type": "string", "format": "binary"}, "image/*"))
    request = sent(binary, {"body": {"base64": "AP8=", "contentType": "image/png"}})
    assert (request.content, request.headers["content-type"]) == (b"\0\xff", "image/png")
    for file in ({}, {"base64": "?"}, {"text": "", "contentType": "a/b\r\nX: y"}):
        with pytest.raises(InvalidRequestError):
            sent(binary, {"body": file})


def swagger():
    upload = [
        {"name": "ids", "in": "query", "type": "array", "items": {"type": "integer"}},
        {"name": "file", "in": "formData", "type": "file", "required": True},
    ]
    pet = {"schema": {"$ref": "#/definitions/Pet"}}
    add = {"parameters": [{"name": "pet", "in": "body", **pet}], "responses": {"200": pet}}
    return _SWAGGER | {
        "paths": {"/pets": {"put": {"parameters": upload}, "post": add}},
        "definitions": {"Pet": {"type": "object", "x-nullable": True}},
    }


def test_swagger():
    found = offer_of(swagger(), HOME)
    request = sent(found, {"ids": [1, 2], "body": {"file": {"text": "hi", "filename": "a.txt"}}})
    assert request.url.query == b"ids=1,2"
    assert b'name="file"; filename="a.txt"' in request.content
    add = found.methods[1]
    assert add.params["properties"]["body"] == add.result == {"$ref": "#/$defs/Pet"}
    assert found.types["Pet"] == {"type": ["object", "null"]}


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])


_JUNK = [None, True, -1, "", "{", "http://[", [], [[]], [None], {}, {"$ref": 1}, {"$ref": "#"}]
_SOUND = [kennel().openapi(), swagger()]


@settings(max_examples=60)
@given(st.integers())
def test_a_damaged_document_gives_sound_methods_or_a_message(seed):
    random = Random(seed)
    damaged = copy.deepcopy(random.choice(_SOUND))
    for holder, key in random.sample(list(_places(damaged)), 6):
        holder[key] = copy.deepcopy(random.choice(_JUNK))
    try:
        found = offer_of(damaged, address_of(damaged, HOME, ""))
    except PensieveError:
        return
    assert len(found.methods) + len(found.skipped) >= len(found.routes)
    for method in found.methods[:1]:
        Draft202012Validator.check_schema(method.params)
    for method in found.methods:
        for value in ("a", {"a": ["b"]}):
            arguments = dict.fromkeys(method.params["properties"], value)
            with suppress(PensieveError):
                checking.check(arguments, method.params, found.types)
                build(method.plan, arguments, HOME, found.routes)
