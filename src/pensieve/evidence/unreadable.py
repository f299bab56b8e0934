"""Says why a file that a person wrote cannot be read."""


def why_unreadable(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        line = error.object[: error.start].count(b"\n") + 1
        return f"Line {line} is not UTF-8 or UTF-16. Save the file as UTF-8"
    return getattr(error, "strerror", None) or str(error)
