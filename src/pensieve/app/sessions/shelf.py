"""Every transcript that the archive knows, held in memory so that a check costs only its stat."""

import os
from collections.abc import Iterable, Mapping, Sequence

from pensieve.core.paths import relative
from pensieve.sources.transcripts.archive import Archive, Transcript
from pensieve.sources.transcripts.formats import PARSERS
from pensieve.sources.transcripts.listing import Found


def _looks(path: str, stamp: str) -> tuple[str, str]:
    """What a move leaves as it was: the name, the size and the time of the last write."""
    return os.path.basename(path), stamp.rpartition(":")[0]


def _is_only_out_of_reach(path: str) -> bool:
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, PermissionError)
    return False


class Shelf:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self.by_number = {each.number: each for each in archive.transcripts()}
        in_order = sorted(self.by_number.values(), key=lambda t: (t.state != "gone", t.number))
        self._by_path = {(each.agent, each.path): each for each in in_order}
        self._last_number = max(self.by_number, default=0)
        for each in self.by_number.values():
            # Another release, or other permissions, may do better.
            each.stamp = "" if each.problem else each.stamp

    def of(self, agents: Iterable[str]) -> list[Transcript]:
        wanted = set(agents) & PARSERS.keys()
        return [each for each in list(self.by_number.values()) if each.agent in wanted]

    def add(self, agent: str, path: str) -> Transcript:
        self._last_number += 1
        transcript = Transcript(self._last_number, agent, path)
        self._by_path[agent, path] = self.by_number[transcript.number] = transcript
        return transcript

    def is_archived(self, number: int) -> bool:
        return self.by_number[number].state == "gone"

    def note_stranded(self, folders: Mapping[str, Sequence[str]]) -> None:
        """No listing reports a file that has gone with its folder, as on a new machine."""
        stranded = [
            each
            for each in self.of(folders)
            if each.state == "present"
            and all(relative(each.path, root) is None for root in folders[each.agent])
            and not (os.path.exists(each.path) or _is_only_out_of_reach(each.path))
        ]
        for each in stranded:
            each.state = "gone"
        if stranded:
            self._archive.save(stranded)

    def compare(
        self, listings: Iterable[tuple[str, str, list[Found]]]
    ) -> list[tuple[Transcript, Found]]:
        """Note the files that have gone or moved, and return those that must be read."""
        changed: dict[int, tuple[Transcript, Found]] = {}
        unknown: dict[tuple[str, str], Found] = {}
        missing: dict[int, Transcript] = {}
        for agent, path, listing in listings:
            missing |= self._missing(agent, path, {found.path for found in listing})
            for found in listing:
                known = self._by_path.get((agent, found.path))
                if known is None:
                    unknown[agent, found.path] = found
                elif known.state == "gone" or (
                    known.state == "present" and known.stamp != found.stamp
                ):
                    changed[known.number] = (known, found)
        for each in missing.values():
            each.state = "gone"
        # Agents move transcripts to an archive, and people move them with their project.
        gone = {
            (each.agent, _looks(each.path, each.stamp)): each
            for each in (self._by_path.values() if unknown else ())
            if each.state == "gone" and each.number not in changed
        }
        for (agent, path), found in unknown.items():
            if transcript := gone.pop((agent, _looks(path, found.stamp)), None):
                del self._by_path[agent, transcript.path]
                transcript.path, self._by_path[agent, path] = path, transcript
            transcript = transcript or self.add(agent, path)
            changed[transcript.number] = (transcript, found)
        if missing:
            self._archive.save(list(missing.values()))
        return list(changed.values())

    def _missing(self, agent: str, path: str, present: set[str]) -> dict[int, Transcript]:
        if exact := self._by_path.get((agent, path)):
            suspects = [exact]
        elif os.path.isfile(path):
            suspects = []
        else:
            inside = path.rstrip(os.sep) + os.sep
            suspects = [each for each in self.by_number.values() if each.path.startswith(inside)]
        return {
            each.number: each
            for each in suspects
            if each.agent == agent
            and each.state == "present"
            and each.path not in present
            and not _is_only_out_of_reach(each.path)
        }
