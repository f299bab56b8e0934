"""Typed tables that agents fill and people browse. `docs/tables.md` explains the storage."""
