"""The outside world in, typed records out."""
