"""The answers that list each person once, however many repos they are in."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from pensieve.app.people.cast import Cast
from pensieve.app.people.holding import Holding
from pensieve.app.sessions.session import iso
from pensieve.core.paths import join
from pensieve.people import answers, footprint
from pensieve.people.areas import folder_of
from pensieve.people.experts import Matched, credits
from pensieve.people.ownership import UNKNOWN
from pensieve.search.snippets import printable

_MOST_EVIDENCE = 3
_MOST_CHANGES = 10
_LEAST_SHARE = 0.02
"""Below the first three, someone with less is not worth a line."""


def experts(matched: Iterable[Matched], cast: Cast, limit: int) -> list[answers.Expert]:
    found = credits(matched, cast)
    total = sum(credit.score for credit in found.values())
    ranked = sorted(found.keys() - {UNKNOWN}, key=lambda who: (-found[who].score, who))
    return [
        answers.Expert(
            **cast.facts(who, sum(each.lines for each in evidence), found[who].score / total),
            files=[answers.Place(*each[1:]) for each in evidence[:_MOST_EVIDENCE]],
        )
        for rank, who in enumerate(ranked[:limit])
        if rank < 3 or found[who].score >= total * _LEAST_SHARE
        for evidence in [sorted(found[who].evidence, reverse=True)]
    ]


def overlaps(holdings: Iterable[Holding]) -> list[answers.Overlap]:
    shared: dict[str, Counter[str]] = defaultdict(Counter)
    casts: dict[str, Cast] = {}
    total = 0
    for each in holdings:
        me, root = each.cast.me, each.repo.root
        total += sum(sum(tally.values()) for tally in each.files.values() if me in tally)
        for who, files in footprint.overlaps(each.files, me).items():
            shared[who].update({join(root, path): lines for path, lines in files.items()})
            if who not in casts or each.cast.is_active(who):
                casts[who] = each.cast
    people = [
        answers.Overlap(
            **casts[who].facts(who, files.total(), files.total() / total),
            files=len(files),
            paths=[path for path, _ in files.most_common(_MOST_EVIDENCE)],
        )
        for who, files in shared.items()
    ]
    people.sort(key=lambda each: (-each.files, -each.lines, each.id))
    return people


def shipped(holdings: Iterable[Holding], since: float) -> list[answers.Shipper]:
    changes: dict[str, list[answers.Change]] = defaultdict(list)
    areas: dict[str, Counter[str]] = defaultdict(Counter)
    casts: dict[str, Cast] = {}
    for each in holdings:
        for id, who, time, subject, paths in each.commits(since):
            changes[who].append(answers.Change(each.repo.root, id, iso(time), printable(subject)))
            folders = map(folder_of, paths[: footprint.SWEEPING_FILES])
            areas[who].update(sorted({printable(folder) or "." for folder in folders}))
            casts[who] = each.cast
    return [
        answers.Shipper(
            *(who, casts[who].name(who), casts[who].is_you(who), len(theirs)),
            [folder for folder, _ in areas[who].most_common(3)],
            sorted(theirs, key=lambda change: change.time, reverse=True)[:_MOST_CHANGES],
        )
        for who, theirs in sorted(changes.items(), key=lambda pair: -len(pair[1]))
    ]
