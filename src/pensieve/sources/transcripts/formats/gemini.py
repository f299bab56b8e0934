"""Gemini sessions."""

from pensieve.sources.transcripts.formats.base import Parser


class GeminiParser(Parser):
    pass
