"""Edits to an agent's files that leave every other byte as it was, and can be taken back."""
