"""Files on disk: which to look at, their text, and when they change."""
