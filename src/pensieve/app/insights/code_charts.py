"""The sections about code and who wrote it: footprint, unexplored areas, shipping and gaps."""

import os
import time
from collections import defaultdict
from dataclasses import replace
from datetime import date

from pensieve.app.insights import records
from pensieve.app.insights.asking import Where
from pensieve.app.insights.kinds import DAYS, Material, ShippedSummaries
from pensieve.app.insights.writing import subject_of
from pensieve.app.people.knowledge import Knowledge
from pensieve.core.errors import NotFoundError
from pensieve.core.paths import ancestors, relative
from pensieve.insights import treemap
from pensieve.insights.periods import last_days
from pensieve.people.answers import Change, Footprints, UnexploredAreas

MOST_TEAMMATES, MOST_GAPS = 60, 30
_MOST_CHANGES = 5


class CodeCharts:
    def __init__(self, material: Material, knowledge: Knowledge, written: ShippedSummaries) -> None:
        self._from, self._knowledge, self._written = material, knowledge, written

    def footprint(self, where: Where, wait: float) -> Footprints:
        return self._knowledge.footprint(where.asker, where.root, wait=wait)

    def unexplored(self, where: Where, wait: float) -> UnexploredAreas:
        return self._knowledge.unexplored(where.asker, where.root, wait=wait)

    def shipped(self, where: Where, wait: float) -> records.Teammates:
        # Ninety times 24 hours reach into a ninety-first day.
        weeks = replace(last_days(DAYS + 1, date.today()), chosen_step="week")
        log, start = self._from.facts.log(where.view, weeks, wait), time.time() - DAYS * 86_400
        shipped = self._knowledge.shipped(where.asker, where.root, DAYS, wait=wait)
        counts: dict[str, list[int]] = defaultdict(lambda: [0] * len(weeks.bars))
        person_of = self._from.persons()
        for commit in (
            each for some in log.commits.values() for each in some if each.time >= start
        ):
            counts[person_of(commit.author).id][weeks.bar_at(commit.time)] += 1
        written, roots = self._written.written(where.view), [each.root for each in log.commits]
        others = [each for each in shipped.people if not each.is_you and each.id in counts]
        others.sort(key=lambda each: -sum(counts[each.id]))
        people = [
            records.Teammate(
                id=each.id,
                name=each.name,
                commits=sum(counts[each.id]),
                weeks=counts[each.id],
                areas=each.areas,
                latest=self._masked(each.latest),
                written={r: text for r in roots if (text := written.get(subject_of(r, each.id)))},
            )
            for each in others[:MOST_TEAMMATES]
        ]
        notes, pending = log.notes, log.pending or shipped.pending
        found = records.Teammates(weeks.bars, people, len(others), notes=notes, pending=pending)
        return replace(found, complete=not (notes or pending))

    def gaps(self, where: Where, folder: str | None, wait: float) -> records.GapMap:
        """With no folder, the widest view: every repo, or the only one."""
        roots = [each.root for each in self._from.facts.projects(where.view) if each.is_repo]
        root = where.root or (roots[0] if len(roots) == 1 else None)
        if folder:
            around = [each for each in roots if relative(folder, each) is not None]
            if not (root := max(around, key=len, default=None)):
                raise NotFoundError(f"{folder} is in none of the repos in view.")
        answer = self._knowledge.gaps(where.asker, root, wait=wait, every_area=True)
        areas = treemap.areas_in(answer.gaps, folder := folder or root)
        gaps = [each for each in areas if each.is_gap]
        return records.GapMap(
            trail=_trail(root, folder) if root and folder else [],
            tiles=treemap.tiles(areas, folder),
            areas=areas if len(areas) == 1 else gaps[:MOST_GAPS],
            gap_count=len(gaps),
            notes=answer.notes,
            pending=answer.pending,
            complete=answer.complete,
        )

    def _masked(self, changes: list[Change]) -> list[Change]:
        # A fork has its parent's commits.
        latest = list({each.commit: each for each in changes}.values())[:_MOST_CHANGES]
        subjects = self._from.facts.masked(each.subject for each in latest)
        return [replace(e, subject=text[:200]) for e, text in zip(latest, subjects, strict=True)]


def _trail(root: str, folder: str) -> list[records.Project]:
    inside = [each for each in ancestors(folder) if relative(each, root) is not None]
    return [records.Project(e, os.path.basename(e), e == root) for e in reversed(inside)]
