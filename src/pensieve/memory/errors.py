"""The wiki's refusals."""

from pensieve.core.errors import ConflictError, NotFoundError


class StaleRevisionError(ConflictError):
    def __init__(self, message: str, current: int) -> None:
        """`current` is 0 where there is no such page."""
        super().__init__(message)
        self.current = current


def no_page(title: str) -> NotFoundError:
    return NotFoundError(f"There is no page {title!r}.")
