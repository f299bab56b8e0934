"""What a command does to git. It is read as soon as it ends, before anything else can change it."""

import re
import shlex
from collections.abc import Mapping, Sequence

from pensieve.evidence.harness.marks import Trail, mark, root_of, trails_since
from pensieve.evidence.harness.reach import reach_of


class Watch:
    def __init__(self, command: Sequence[str], folder: str, environ: Mapping[str, str]) -> None:
        is_script = command[-2:-1] and re.fullmatch("-[a-z]*c", command[-2])
        reach = reach_of(command[-1] if is_script else shlex.join(command), folder, environ)
        self._folder, self._is_idle = folder, reach.is_idle
        self._marks = mark(reach.folders, reach.picked, reach.squashed)
        self.facts = {"root": root_of(folder), "job": _repository_of_job(environ)}

    def trails(self) -> list[Trail]:
        """A commit that appears while only tests run is somebody else's."""
        return [] if self._is_idle else trails_since(self._marks)

    def uncommitted(self) -> tuple[str | None, bytes]:
        """The working tree's root, and its patch."""
        if not (root := root_of(self._folder)):
            return None, b""
        from pensieve.evidence.harness.uncommitted import uncommitted

        return root, uncommitted(root, self._marks["at"])


def _repository_of_job(environ: Mapping[str, str]) -> str | None:
    """A CI job may write only its own repository's evidence, even before it has a checkout."""
    if name := environ.get("GITHUB_REPOSITORY"):
        return f"{environ.get('GITHUB_SERVER_URL', 'https://github.com')}/{name}"
    return environ.get("CI_PROJECT_URL")
