"""Journals the sessions of Claude Code and Codex. Pi's extension journals its own."""
