"""What the daemon asks of the child process. Only the child imports the libraries for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pensieve.app.map.atlas import Atlas
from pensieve.core.workers import usable_cores

_MOST_THREADS = 4


@dataclass(frozen=True, slots=True)
class Order:
    atlas: Atlas
    words: Path
    sessions: Path
    """The folders of the two indexes."""
    vectors: Path | None
    project_of_source: Mapping[str, str]
    """For each source that is searchable."""
    project_of_folder: Mapping[str, str]
    """For each folder that a session has started in."""
    afresh: bool = False


@dataclass(frozen=True, slots=True)
class Done:
    has_changed: bool = False
    problem: str | None = None
    is_atlas_damaged: bool = False


def find_topics(order: Order) -> Done:
    return _carry_out(order, is_for_places=False)


def find_places(order: Order) -> Done:
    return _carry_out(order, is_for_places=True)


def _carry_out(order: Order, *, is_for_places: bool) -> Done:
    import sqlite3
    import traceback

    from threadpoolctl import threadpool_limits

    from pensieve.app.map import arranging, gathering
    from pensieve.search.index import catching_panics

    threads = min(max(usable_cores() // 2, 1), _MOST_THREADS)
    try:
        with catching_panics(), threadpool_limits(threads), order.atlas.writing() as database:
            if is_for_places:
                arranging.place(order.atlas, database)
            else:
                gathering.gather(order, database)
                arranging.group(order.atlas, database)
            return Done(database.total_changes > 0)
    except Exception as error:
        traceback.print_exc()
        is_damage = type(error) is sqlite3.DatabaseError
        return Done(True, f"The map could not be made: {str(error).rstrip('.')}.", is_damage)
