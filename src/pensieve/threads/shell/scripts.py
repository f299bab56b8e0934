"""The edits of a short Python or Node script, as far as its literals give them."""

import ast
import posixpath
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from pensieve.core.text import encodable
from pensieve.threads.edits import UNKNOWN, Edit
from pensieve.threads.shell.words import LONGEST, unescaped

_MOST_STEPS = 20_000
_JS_TEXT = r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`(?:[^`\\]|\\.)*+`|\w++)"""
_JS_NAME = re.compile(rf"\b(?:const|let|var)\s+(\w+)\s*=\s*{_JS_TEXT}\s*[;\n]", re.DOTALL)
_JS_WRITE = re.compile(rf"(write|append)File(?:Sync)?\(\s*{_JS_TEXT}\s*,\s*{_JS_TEXT}", re.DOTALL)
_JS_REPLACE = re.compile(rf"\.replace(All)?\(\s*{_JS_TEXT}\s*,\s*{_JS_TEXT}\s*\)", re.DOTALL)


class _File(NamedTuple):
    path: str
    mode: str = "w"


class _Content(NamedTuple):
    """A file's text, after some edits that have yet to be saved."""

    edits: tuple[Edit, ...] = ()


_Value = str | _File | _Content | list["_Value"] | None


def python_edits(source: str) -> list[Edit]:
    script = _Script()
    if "write" in source or "file=" in source:
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            script.run(ast.parse(source).body)
    return script.edits


class _Script:
    def __init__(self) -> None:
        self.edits: list[Edit] = []
        self._names: dict[str, _Value] = {}
        self._written: dict[int, tuple[_File, int]] = {}
        self._steps = 0

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise ValueError

    def run(self, body: list[ast.stmt]) -> None:
        self._spend(len(body))
        for node in body:
            match node:
                case ast.Assign(targets=[target]):
                    self._bind(target, self._value(node.value))
                case ast.AugAssign(target=target, op=ast.Add()):
                    self._bind(target, _joined(self._value(target), self._value(node.value)))
                case ast.Expr():
                    self._value(node.value)
                case ast.With():
                    for item in node.items:
                        self._bind(item.optional_vars, self._value(item.context_expr))
                    self.run(node.body)
                case ast.For():
                    values = self._value(node.iter)
                    for each in values if isinstance(values, list) else [None]:
                        self._bind(node.target, each)
                        self.run(node.body)
                case ast.If() | ast.Try():
                    self.run(node.body + node.orelse)

    def _bind(self, target: ast.expr | None, value: _Value) -> None:
        if isinstance(target, ast.Name):
            self._names[target.id] = value
        elif isinstance(target, ast.Tuple):
            values = iter(value if isinstance(value, list) else ())
            for each in target.elts:
                self._bind(each, next(values, None))
        elif isinstance(target, ast.Subscript) and isinstance(target.value, ast.Name):
            self._bind(target.value, _inserted(self._value(target.value), value))

    def _value(self, node: ast.expr) -> _Value:
        self._spend(1)
        match node:
            case ast.Constant(value=str(text)):
                # An escape such as `\ud83d` gives half a character, which nothing can store.
                return encodable(text)
            case ast.Name():
                return self._names.get(node.id)
            case ast.JoinedStr():
                return _text(*map(self._value, node.values))
            case ast.FormattedValue(conversion=-1, format_spec=None):
                return self._value(node.value)
            case ast.List() | ast.Tuple():
                return list(map(self._value, node.elts))
            case ast.BinOp(op=ast.Add()):
                return _joined(self._value(node.left), self._value(node.right))
            case ast.BinOp(op=ast.Div()):
                return _File(
                    posixpath.join(*(_path(self._value(n)) for n in (node.left, node.right)))
                )
            case ast.Subscript():
                return whole if isinstance(whole := self._value(node.value), _Content) else None
            case ast.Call(func=ast.Attribute(value=owner, attr=name)):
                return self._call(self._value(owner), name, node)
            case ast.Call(func=ast.Name(id=name)):
                return self._call(None, name, node)
        return None

    def _call(self, owner: _Value, name: str, node: ast.Call) -> _Value:
        given = list(map(self._value, node.args))
        named = {each.arg: self._value(each.value) for each in node.keywords}
        match owner, name, given:
            case _File(path), "open", _:
                return _File(path, _text(given[:1] or named.get("mode") or "r"))
            case None, "open" | "Path", [path, *rest]:
                if name == "Path":
                    return _File(posixpath.join(*map(_path, given)))
                return _File(_path(path), _text(rest[:1] or named.get("mode") or "r"))
            case _File(), "read" | "read_text" | "readlines", _:
                return _Content()
            case _File() as file, "write" | "write_text" | "writelines", [text, *_]:
                self._save(file._replace() if name == "write_text" else file, text)
            case None, "print", [text] if isinstance(opened := named.get("file"), _File):
                self._save(opened, _joined(text, "\n"))
            case _Content(edits), "replace", [str(old), str(new), *count]:
                return _Content((*edits, Edit("", "replace", new, old, is_everywhere=not count)))
            case None, "sub", [str(old), str(new), _Content(edits), *_]:
                return _Content((*edits, Edit("", "substitute", new, old, is_everywhere=True)))
            case _Content(), "insert" | "append" | "extend", [*_, text]:
                self._bind(getattr(node.func, "value", None), _inserted(owner, text))
            case _Content(), "split" | "splitlines" | "rstrip" | "strip", _:
                return owner
            case str(glue), "join", [parts]:
                if not isinstance(parts, list):
                    return parts
                return _text([each for part in parts for each in (glue, part)][1:])
            case str(text), "strip" | "lstrip" | "rstrip", _:
                return str(getattr(text, name)(*map(_text, given[:1])))
            case None, "dedent", [str(text)]:
                return textwrap.dedent(text)
        return None

    def _save(self, file: _File, text: _Value) -> None:
        if isinstance(text, _Content):
            self._spend(len(text.edits))
            self.edits += [replace(each, path=file.path) for each in text.edits]
        elif text and id(file) in self._written:
            at = self._written[id(file)][1]
            self.edits[at] = replace(self.edits[at], new=_text(self.edits[at].new, text))
        elif text:
            self._written[id(file)] = (file, len(self.edits))
            self.edits.append(
                Edit(file.path, "append" if "a" in file.mode else "write", _text(text))
            )


def _text(*values: _Value) -> str:
    """A list gives its strings. It goes no deeper, since `a = [a, a]` doubles it each time."""
    items = (each for value in values for each in (value if isinstance(value, list) else [value]))
    texts = [each if isinstance(each, str) else UNKNOWN for each in items]
    if sum(map(len, texts)) > LONGEST:
        raise ValueError
    return "".join(texts)


def _path(value: _Value) -> str:
    return value.path if isinstance(value, _File) else _text(value)


def _joined(left: _Value, right: _Value) -> _Value:
    if isinstance(left, _Content) and isinstance(right, _Content):
        return _Content(tuple(dict.fromkeys((*left.edits, *right.edits))))
    if isinstance(left, _Content) or isinstance(right, _Content):
        return _inserted(left, right) or _inserted(right, left)
    return _text(left, right)


def _inserted(content: _Value, text: _Value) -> _Content | None:
    if not isinstance(content, _Content):
        return None
    lines = "\n".join(map(_text, text)) if isinstance(text, list) else _text(text)
    return _Content((*content.edits, Edit("", "patch", lines)))


def node_edits(source: str) -> Iterator[Edit]:
    names = dict(_JS_NAME.findall(source))

    def text(code: str) -> str:
        code = names.get(code, code)
        return unescaped(code[1:-1]).replace("\\`", "`") if code[0] in "'\"`" else UNKNOWN

    writes = _JS_WRITE.findall(source)
    for how, path, content in writes:
        if text(content) != UNKNOWN:
            yield Edit(text(path), "append" if how == "append" else "write", text(content))
        elif len(writes) == 1:
            for every, old, new in _JS_REPLACE.findall(source):
                yield Edit(text(path), "replace", text(new), text(old), is_everywhere=bool(every))
