"""Qwen sessions."""

from pensieve.sources.transcripts.formats.base import Parser


class QwenParser(Parser):
    pass
