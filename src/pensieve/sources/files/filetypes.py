"""What a file is, going by its name."""

import re
from typing import NamedTuple

import re2

from pensieve.sources.files.formats.registry import READERS


class FileType(NamedTuple):
    extension: str
    kind: str
    """`code`, `doc` or `other`."""
    language: str
    has_text: bool
    medium: str = ""
    """`image`, `video` or `audio`, for a file that is one."""
    reader: str = ""
    """What extracts its text, for a document that is not plain text."""

    @property
    def facets(self) -> tuple[str, ...]:
        return (f"ext:{self.extension}", *([f"kind:{self.medium}"] if self.medium else []))


_CODE = {
    "python": "py pyi pyw pyx pxd bzl star sconstruct",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts tsx mts cts astro",
    "vue": "vue",
    "svelte": "svelte",
    "go": "go",
    "rust": "rs",
    "c": "c h",
    "c++": "cc cpp cxx hh hpp hxx inl ipp cu cuh ino glsl hlsl metal",
    "objective-c": "m mm",
    "java": "java",
    "c#": "cs csx",
    "kotlin": "kt kts",
    "scala": "scala sc sbt",
    "swift": "swift",
    "dart": "dart",
    "groovy": "groovy gradle jenkinsfile",
    "solidity": "sol",
    "ruby": "rb rake gemspec ru cr gemfile rakefile",
    "php": "php phtml",
    "shell": "sh bash zsh fish ksh ps1 psm1 bat cmd",
    "lua": "lua",
    "perl": "pl pm",
    "r": "r",
    "elixir": "ex exs",
    "erlang": "erl hrl",
    "haskell": "hs",
    "ocaml": "ml mli",
    "f#": "fs fsi fsx",
    "elm": "elm",
    "lisp": "clj cljs cljc lisp el scm rkt",
    "julia": "jl",
    "zig": "zig",
    "sql": "sql",
    "terraform": "tf hcl",
    "protobuf": "proto",
    "graphql": "graphql gql",
    "thrift": "thrift",
    "prisma": "prisma",
    "make": "mk makefile gnumakefile justfile",
    "cmake": "cmake",
    "docker": "dockerfile containerfile",
    "nix": "nix",
    "assembly": "s asm",
    "fortran": "f f90 f95",
    "visual basic": "vb",
    "html": "html htm xhtml jinja j2 erb hbs twig tmpl",
    "css": "css scss sass less",
    "json": "json jsonc json5 jsonl",
    "yaml": "yml yaml",
    "toml": "toml",
    "xml": "xml xsd plist csproj",
    "ini": "ini cfg conf properties",
    "gettext": "po pot",
    "diff": "diff patch",
}
_DOCS = {
    "markdown": "md markdown mdx",
    "rst": "rst",
    "text": "txt text adoc org tex log readme license changelog notice authors copying",
    "csv": "csv tsv slk dif",
}
_MEDIA = {
    "image": "png jpg jpeg gif webp bmp tif tiff heic",
    "video": "mp4 m4v mov avi mkv webm mpg mpeg wmv flv ogv 3gp",
    "audio": "mp3 wav m4a aac flac ogg oga opus aif aiff wma caf amr",
}
_MEDIUM = {extension: medium for medium, each in _MEDIA.items() for extension in each.split()}
_UNREAD = frozenset(
    """ico icns svg psd zip gz tgz bz2 xz zst 7z rar tar jar war whl dmg iso deb rpm exe dll so
    dylib o a class pyc wasm woff woff2 ttf otf eot mo db sqlite parquet npy onnx safetensors pt pkl
    map""".split()
)
_KNOWN = {
    extension: (kind, language)
    for kind, table in (("code", _CODE), ("doc", _DOCS))
    for language, extensions in table.items()
    for extension in extensions.split()
}
_TEMPLATE_FOLDER = re.compile(r"(?:^|/)_?(?:templates|layouts|partials|includes)/")
_TEMPLATE_TAG = re.compile(r"\{%|\{\{|<%|<\?php")
_QUOTED = re2.compile(r"(?is)<(?:script|style|pre|code)\b.*?</(?:script|style|pre|code)>")
_LARGEST_TEMPLATE_CHARS = 64_000
_SHEBANG = re.compile(r"#![^\n]{0,80}?\b(python|ruby|perl|lua|php|node|(?:ba|z|k|da)?sh)")


def script_language(text: str) -> str:
    """Return the language that a script's first line names, if it names one."""
    if not (match := _SHEBANG.match(text)):
        return ""
    return "shell" if match[1].endswith("sh") else {"node": "javascript"}.get(match[1], match[1])


def file_type(path: str) -> FileType:
    name = path.rpartition("/")[2].lower()
    stem, dot, extension = name.rpartition(".")
    if not dot:
        # Makefile and README go by their whole name; a script called `go` or `r` does not.
        kind, language = _KNOWN.get(name if len(name) > 5 else "", ("code", ""))
        return FileType("", kind, language, True)
    if extension in READERS and extension not in _KNOWN:
        return FileType(extension, "doc", "", False, reader=READERS[extension])
    if extension in _UNREAD or extension in _MEDIUM:
        return FileType(extension, "other", "", False, _MEDIUM.get(extension, ""))
    if name == "cmakelists.txt":
        return FileType(extension, "code", "cmake", True)
    kind, language = _KNOWN.get(extension) or ("code", "docker" if stem == "dockerfile" else "")
    return FileType(extension, kind, language, True)


def as_document(filetype: FileType) -> FileType:
    """Return the type of a file that goes to its reader. HTML does only when it is not code."""
    return FileType(filetype.extension, "doc", "", False, reader=READERS[filetype.extension])


def is_template(path: str, text: str) -> bool:
    """Tell whether some HTML is a program's template. A long page that shows such tags is not."""
    if _TEMPLATE_FOLDER.search(path):
        return True
    is_short = len(text) < _LARGEST_TEMPLATE_CHARS
    return is_short and _TEMPLATE_TAG.search(_QUOTED.sub("", text)) is not None


def is_extracted(path: str, kind: str) -> bool:
    """Tell whether an item's text came from a reader, so that its lines are not the file's."""
    return kind == "doc" and file_type(path).extension in READERS
