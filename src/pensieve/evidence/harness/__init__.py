"""Collects from inside Claude Code, Codex and Pi.

`hook` runs while the agent waits. It notes what would be gone later, and appends an event to the
spool. The courier then gives each event to `projection`, which makes the records.
"""
