"""Asks git whether a file that will hold a secret would be committed."""

from pathlib import Path

from pensieve.core.errors import GitError
from pensieve.sources.git.command import git


def is_tracked(file: Path) -> bool:
    root = next((each for each in file.parents if (each / ".git").exists()), None)
    if not (root and file.exists()):
        return False
    try:
        return bool(
            git(str(root), "ls-files", "--", f":(literal){file.relative_to(root).as_posix()}")
        )
    except GitError:
        return False
