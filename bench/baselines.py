"""What one would search with in Pensieve's absence. Each takes a query and a folder."""

import re
import subprocess
from collections import Counter
from functools import cache
from pathlib import Path

import tantivy

from pensieve.search.vocabulary import STOP_WORDS

_CHUNK_LINES = 40


def _ripgrep(*arguments: object) -> list[str]:
    command = ["rg", "--no-config", "--fixed-strings", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True).stdout.splitlines()


def ripgrep(query: str, folder: Path) -> list[str]:
    """Look for the query as it is, else for any of its words. Most matching lines first."""
    words = [word for word in re.findall(r"\w{3,}", query) if word.lower() not in STOP_WORDS]
    lines = _ripgrep("--count", "--regexp", query, folder) or _ripgrep(
        "--count", "--ignore-case", *(f"--regexp={word}" for word in words or [query]), folder
    )
    counts = Counter({path: int(n) for path, _, n in (e.rpartition(":") for e in sorted(lines))})
    return [path for path, _ in counts.most_common(10)]


@cache
def _chunks_of(folder: Path) -> tantivy.Index:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("text")
    schema.add_text_field("path", stored=True, tokenizer_name="raw")
    index = tantivy.Index(schema.build())
    writer = index.writer(num_threads=1)
    for path in sorted(_ripgrep("--files-with-matches", "", folder)):
        lines = Path(path).read_text(errors="replace").splitlines()
        for start in range(0, len(lines), _CHUNK_LINES):
            text = "\n".join(lines[start : start + _CHUNK_LINES])
            writer.add_document(tantivy.Document(text=text, path=path))
    writer.commit()
    index.reload()
    return index


def bm25(query: str, folder: Path) -> list[str]:
    """tantivy's default tokenizer on chunks of 40 lines. A file ranks by its best chunk."""
    index = _chunks_of(folder)
    words = re.findall(r"[^\W_]+", query.lower())
    should = [tantivy.Query.term_query(index.schema, "text", word) for word in words]
    searcher = index.searcher()
    hits = searcher.search(
        tantivy.Query.boolean_query([(tantivy.Occur.Should, each) for each in should]), 200
    ).hits
    return list(dict.fromkeys(searcher.doc(address)["path"][0] for _, address in hits))
