"""One writer for each agent's transcript format."""

from homes.writers.claude_code import ClaudeCode
from homes.writers.codex import Codex
from homes.writers.gemini import Gemini
from homes.writers.pi import Pi
from homes.writers.qwen import Qwen

WRITERS = {writer.agent: writer for writer in (ClaudeCode, Codex, Gemini, Qwen, Pi)}
