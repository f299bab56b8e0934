"""Pi sessions."""

from pensieve.sources.transcripts.formats.base import Parser


class PiParser(Parser):
    pass
