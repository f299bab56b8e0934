"""Looks for repos below the folders that the user pointed at."""

import os
from collections.abc import Iterator

from pensieve.sources.files.rules import Rules
from pensieve.sources.git.checkout import is_root


def discover(start: str, depth: int, rules: Rules) -> Iterator[str]:
    """Yield the working trees at most `depth` levels down, passing by links and hidden folders."""
    home = os.path.realpath(os.path.expanduser("~"))
    if is_root(start) and start != home:
        yield start
        return
    if depth == 0:
        return
    try:
        with os.scandir(start) as entries:
            folders = [entry for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return
    for folder in sorted(folders, key=lambda entry: entry.name):
        if not rules.skips_folder(folder.name, folder.path):
            yield from discover(folder.path, depth - 1, rules)
