"""Codex sessions."""

from pensieve.sources.transcripts.formats.base import Parser


class CodexParser(Parser):
    pass
