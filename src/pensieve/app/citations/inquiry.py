"""Judges what one passage cites. Wherever there is doubt, it says nothing."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pensieve.app.citations.past import Commit, Past, head_stamp, is_before, was_made_here
from pensieve.app.citations.present import Present, Spot
from pensieve.app.citations.witness import Witness, digest
from pensieve.memory.recall.citing import Cited, CitedFile, CitedSymbol
from pensieve.memory.recall.records import StaleCitation
from pensieve.search.extents import bodies
from pensieve.sources.files.filetypes import file_type
from pensieve.sources.files.reading import read_file
from pensieve.sources.git.checkout import Checkout

_SAME_WORK_SECONDS = 1800
"""People write a page, and then commit the work that it describes."""
_MOST_DEFINERS = 8


class Claim(NamedTuple):
    cited: CitedFile | CitedSymbol
    spot: Spot

    @property
    def checkout(self) -> Checkout:
        assert self.spot.repo.checkout
        return self.spot.repo.checkout

    def digests(self, text: str | None) -> frozenset[str]:
        """What is compared: the whole file, or each definition of the symbol in it."""
        if text is None:
            return frozenset()
        if isinstance(self.cited, CitedFile):
            return frozenset([digest(text.split())])
        *folders, name = self.spot.path.split("/")
        is_module = self.cited.owner in (name.partition(".")[0], *folders[-1:])
        language, owner = file_type(name).language, self.cited.owner
        found = bodies(text, language, self.cited.name, owner)
        return frozenset(map(digest, found or bodies(text, language, self.cited.name) * is_module))

    def now(self) -> frozenset[str] | None:
        """None if the file is there and cannot be read."""
        if not os.path.lexists(self.spot.file):
            return frozenset()
        content = read_file(self.spot.file, long_lines=True)
        return None if content.skip else self.digests(content.text)


@dataclass(frozen=True)
class Inquiry:
    cited: Cited
    written: float
    present: Present
    past: Past
    witness: Witness
    revision: object
    """It differs whenever a working file may."""

    def marks(self) -> Iterator[tuple[Checkout, StaleCitation]]:
        for claim in self._claims(looks_back=True):
            if mark := self._judged(claim):
                yield claim.checkout, mark

    def take_note(self) -> None:
        for claim in self._claims(looks_back=False):
            now = claim.now()
            if now and self._is_untouched(claim.spot):
                self.witness.note(self._key(claim), now)

    def _claims(self, *, looks_back: bool) -> list[Claim]:
        files = []
        for file in self.cited.files:
            spot, is_nowhere = self.present.file(file)
            if spot := spot or (self._lost_file(file) if is_nowhere and looks_back else None):
                files.append(Claim(file, spot))
        symbols, lost = [], []
        for cited in self.cited.symbols:
            beside = [Claim(cited, each.spot) for each in files]
            defining = [each for each in beside if each.now()]
            if not defining and looks_back:
                defining = [each for each in beside if self._then(each)]
            if defining or cited.is_plain:
                symbols += defining if len(defining) == 1 else []
            elif (spots := self.present.symbol(cited)) == []:
                lost.append(cited)
            elif spots and len(spots) <= _MOST_DEFINERS:
                own = (each for each in spots if not cited.owner or Claim(cited, each).now())
                symbols += [Claim(cited, spot)] if (spot := self.present.only(own).spot) else []
        symbols += self._lost_symbols(lost) if lost and looks_back else []
        # A file beside one of its symbols only says where that is, so long as it is still there.
        places = {each.spot for each in symbols if os.path.lexists(each.spot.file)}
        return [each for each in files if each.spot not in places] + symbols

    def _judged(self, claim: Claim) -> StaleCitation | None:
        if self._is_untouched(claim.spot) or (now := claim.now()) is None:
            return None
        seen = self.witness.saw(self._key(claim))
        then, base = seen or self._then(claim), self.past.base(claim.checkout, self.written)
        if not then or then & now or (not seen and self._may_be_described(claim, now)):
            return None
        commits = self._touching(claim, base, "HEAD") if base else ()
        is_committed = bool(commits) and self._at(claim, commits[0]) == now
        state: Literal["changed", "gone"] = "changed" if now else "gone"
        place = (claim.spot.path, claim.spot.repo.name)
        commit = commits[0].id[:10] if is_committed else None
        return StaleCitation(claim.cited.spelling, state, *place, commit)

    def _is_untouched(self, spot: Spot) -> bool:
        return os.path.isfile(spot.file) and os.path.getmtime(spot.file) <= self.written

    def _then(self, claim: Claim) -> frozenset[str]:
        base = self.past.base(claim.checkout, self.written)
        return self._at(claim, base) if base else frozenset()

    def _at(self, claim: Claim, commit: Commit) -> frozenset[str]:
        return claim.digests(self.past.text(claim.checkout.root, commit.id, claim.spot.path))

    def _may_be_described(self, claim: Claim, now: frozenset[str]) -> bool:
        """Tell whether its writer may have had this code already: on a branch, or uncommitted."""
        checkout, base = claim.checkout, self.past.base(claim.checkout, self.written)
        for commit in self._touching(claim, base, "--all") if base else ():
            is_near = commit.authored < self.written + _SAME_WORK_SECONDS
            if is_near and self._at(claim, commit) == now:
                was_there = is_before(checkout, commit, commit.authored, self.written)
                if was_there or not was_made_here(checkout, commit):
                    return True
        return False

    def _touching(self, claim: Claim, base: Commit, where: str) -> tuple[Commit, ...]:
        root, stamp = claim.checkout.root, head_stamp(claim.checkout)
        return self.past.touching(root, claim.spot.path, base.id, where, stamp)

    def _changes(self) -> Iterator[tuple[Spot, Commit, dict[str, str]]]:
        for repo in self.present.likeliest():
            if repo.checkout and (base := self.past.base(repo.checkout, self.written)):
                yield Spot(repo, ""), base, self.past.changed(repo.root, base.id, self.revision)

    def _lost_file(self, cited: CitedFile) -> Spot | None:
        name = cited.path.rpartition("/")[2]
        spots = (
            root._replace(path=path)
            for root, _, changed in self._changes()
            for path, how in changed.items()
            if how == "D" and path.endswith(name)
        )
        return self.present.only(each for each in spots if self.present.fits(cited, each)).spot

    def _lost_symbols(self, lost: list[CitedSymbol]) -> list[Claim]:
        spots, names = [], tuple(each.name for each in lost)
        for root, base, changed in self._changes():
            if code := tuple(path for path in changed if file_type(path).kind == "code"):
                naming = self.past.naming(root.repo.root, base.id, names, code)
                spots += [root._replace(path=path) for path in naming[: _MOST_DEFINERS * 4]]
        found = (
            (cited, self.present.only(e for e in spots if self._then(Claim(cited, e))).spot)
            for cited in lost
        )
        return [Claim(cited, spot) for cited, spot in found if spot]

    def _key(self, claim: Claim) -> str:
        symbol = claim.cited[1:3] if isinstance(claim.cited, CitedSymbol) else ()
        return digest(claim.spot.repo.repo, claim.spot.path, symbol, self.written)
