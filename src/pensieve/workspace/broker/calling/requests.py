"""Puts each checked argument in its place in a request, and nowhere else. Pure functions."""

import re
from base64 import b64decode
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import httpx2

from pensieve.core.errors import InvalidRequestError, TooLargeError
from pensieve.core.origins import origin_of
from pensieve.workspace.broker.calling.styles import compact, escaped, inline, pairs, plain
from pensieve.workspace.broker.offers.openapi import PLACEHOLDER
from pensieve.workspace.broker.offers.records import Body, Parameter, Plan, Style
from pensieve.workspace.services import Json

LONGEST_LINE = 32_000
"""Of the URL, or of one header."""
_IN_A_PATH = "/%!$&'()*+,;=:@"
_MEDIA = re.compile(r"[\w.+-]+/[\w.+-]+(; ?[\w-]+=[\w.+-]+)*", re.ASCII)
_CONTROL = re.compile("[\0-\x08\n-\x1f\x7f]")


def build(
    plan: Plan, arguments: Json, address: str, routes: Sequence[str], key_name: str = ""
) -> httpx2.Request:
    """`routes` are all of the service's. `key_name` is the query parameter of its credential."""
    given = [
        (p, arguments[p["argument"]]) for p in plan["parameters"] if p["argument"] in arguments
    ]
    template, _, fixed = plan["path"].partition("?")
    in_path = {p["name"]: _segment(p, value) for p, value in given if p["place"] == "path"}
    path = _filled(template, in_path)
    if in_path:
        _check_route(plan["verb"], template, unquote(path), routes)
    home = urlsplit(address)
    base = quote(home.path if plan["base"] is None else plan["base"], safe=_IN_A_PATH).rstrip("/")
    query = [home.query, _filled(fixed, in_path)]
    taken = {key_name, "_method", *re.findall("(?:^|&)([^=&]+)", f"{home.query}&{fixed}")}
    query += _named(given, "query", plan, taken)
    url = origin_of(address) + base + path + f"?{'&'.join(filter(None, query))}" * any(query)
    headers = {"Accept": plan["accept"]}
    for parameter, value in given:
        if parameter["place"] == "header" and value is not None:
            headers[parameter["name"]] = _header(parameter, value)
    if cookies := "; ".join(_named(given, "cookie", plan, set())):
        headers["Cookie"] = cookies
    if max(map(len, (url, *headers.values()))) > LONGEST_LINE:
        raise TooLargeError(f"A URL or a header may have at most {LONGEST_LINE:,} characters.")
    content: Json = {}
    if (body := plan["body"]) and body["argument"] in arguments:
        content, media = _content(body, arguments[body["argument"]])
        headers |= {"Content-Type": media} if media else {}
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    request = httpx2.Request(plan["verb"], url, headers=encoded, **content)
    request.read()
    return request


def _filled(template: str, values: dict[str, str]) -> str:
    parts = enumerate(PLACEHOLDER.split(template))
    return "".join(values[part] if at % 2 else quote(part, _IN_A_PATH) for at, part in parts)


def _segment(parameter: Parameter, value: object) -> str:
    text = inline(parameter["name"], value, parameter)
    # Many servers decode a path before they route it, and some do so twice.
    steps = [each.partition(";")[0] for each in re.split(r"[/\\]", unquote(unquote(text)))]
    if {".", ".."} & {*steps} or not unquote(text).strip("/\\") or _CONTROL.search(unquote(text)):
        raise InvalidRequestError(
            f"{parameter['argument']}: a part of a path cannot be empty, be . or .., or hold a "
            "control character."
        )
    return text


def _check_route(verb: str, template: str, path: str, routes: Iterable[str]) -> None:
    """`/users/{id}` must not become `/users/me` or `/users/7/keys`, which are other methods."""
    steps, own = _steps(path), _steps(template)
    for route in routes:
        other_verb, _, other = route.partition(" ")
        if other_verb != verb or len(theirs := _steps(re.split("[?#]", other)[0])) != len(steps):
            continue
        if len(own) == len(steps) and _literal(theirs) <= _literal(own):
            continue
        globs = (PLACEHOLDER.sub("?*", re.sub(r"[\[*?]", r"[\g<0>]", each)) for each in theirs)
        if all(map(fnmatchcase, steps, globs)):
            raise InvalidRequestError("These arguments would make the path that of another method.")


def _steps(path: str) -> list[str]:
    """In lower case, since some servers route so."""
    return [each for each in path.lower().replace("\\", "/").split("/") if each]


def _literal(steps: list[str]) -> list[tuple[bool, int]]:
    """Routers prefer the template that is fixed earliest."""
    return [("{" not in each, len(PLACEHOLDER.sub("", each))) for each in steps]


def _named(
    given: list[tuple[Parameter, Any]], place: str, plan: Plan, taken: set[str]
) -> Iterator[str]:
    taken = taken | {each["name"] for each in plan["parameters"] if each["place"] == place}
    taken = {each.lower() for each in taken}
    for parameter, value in given:
        own = parameter["name"]
        for name, text in pairs(own, value, parameter) if parameter["place"] == place else ():
            if name != own and name.lower() in taken:
                raise InvalidRequestError(f"{parameter['argument']} cannot set {name[:60]!r}.")
            yield f"{escaped(name)}={text}"


def _header(parameter: Parameter, value: object) -> str:
    if _CONTROL.search(text := inline(parameter["name"], value, parameter, str)):
        raise InvalidRequestError(f"{parameter['argument']}: a header is one line of plain text.")
    return text.strip(" \t")


def _content(body: Body, value: Any) -> tuple[Json, str]:
    kind, media = body["kind"], body["media"]
    if kind in ("json", "text"):
        return {"content": (compact(value) if kind == "json" else value).encode()}, media
    if kind == "binary":
        _, data, own_media = _upload(body["argument"], value, media)
        return {"content": data}, own_media
    if not isinstance(value, dict) or "_method" in value:
        raise InvalidRequestError(f"{body['argument']}: a form is an object, without `_method`.")
    if kind == "form":
        fields = (pair for each in value.items() for pair in _field(body, *each, escaped))
        return {"content": "&".join(f"{escaped(n)}={text}" for n, text in fields).encode()}, media
    parts: list[tuple[str, tuple[str | None, bytes, str | None]]] = []
    for name, each in value.items():
        for item in each if isinstance(each, list) and name in body["files"] else [each]:
            if name in body["files"] and isinstance(item, dict):
                parts.append((name, _upload(name, item, "application/octet-stream")))
                continue
            part_media = "application/json" if isinstance(item, dict) else None
            texts = _field(body, name, item, str)
            parts += ((key, (None, text.encode(), part_media)) for key, text in texts)
    return {"files": parts}, ""


def _field(body: Body, name: str, value: object, escape: Any) -> Iterator[tuple[str, str]]:
    usual = Style(style="json" if isinstance(value, dict) else "form", explode=True)
    return pairs(name, value, body["styles"].get(name, usual), escape)


def _upload(name: str, file: Json, usual_media: str) -> tuple[str, bytes, str]:
    media = plain(file.get("contentType"))
    if ("text" in file) == ("base64" in file):
        raise InvalidRequestError(f"{name[:60]}: a file has either `text` or `base64`.")
    if media and not _MEDIA.fullmatch(media):
        raise InvalidRequestError(f"{name[:60]}: `contentType` is a media type, such as image/png.")
    try:
        encoded = "".join(plain(file.get("base64")).split())
        data = b64decode(encoded, validate=True) + plain(file.get("text")).encode()
    except ValueError:
        raise InvalidRequestError(f"{name[:60]}: `base64` is not valid base64.") from None
    return plain(file.get("filename")) or name, data, media or usual_media
