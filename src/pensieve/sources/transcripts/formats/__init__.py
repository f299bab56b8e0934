"""One parser for each agent's transcripts."""

from pensieve.sources.transcripts.formats.base import Parser
from pensieve.sources.transcripts.formats.claude_code import ClaudeCodeParser
from pensieve.sources.transcripts.formats.codex import CodexParser
from pensieve.sources.transcripts.formats.gemini import GeminiParser
from pensieve.sources.transcripts.formats.pi import PiParser
from pensieve.sources.transcripts.formats.qwen import QwenParser

PARSERS: dict[str, type[Parser]] = {
    "claude-code": ClaudeCodeParser,
    "codex": CodexParser,
    "gemini-cli": GeminiParser,
    "qwen-code": QwenParser,
    "pi": PiParser,
}
"""By the agent's id."""
