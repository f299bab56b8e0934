"""The edits that agents made and that nothing holds any more, as a caller may see them."""

from dataclasses import dataclass

from pensieve.app.library import absolute
from pensieve.app.sessions.access import Access, Sight
from pensieve.app.sessions.session import Session, iso
from pensieve.app.threads.losses import Search
from pensieve.app.threads.places import main_checkout
from pensieve.app.threads.traces import Traces, name_of
from pensieve.app.views import Caller, Views
from pensieve.core.errors import InvalidRequestError
from pensieve.core.paths import join
from pensieve.search.query import moment
from pensieve.sources.git.checkout import find_root
from pensieve.threads.lost.finding import Loss


@dataclass(frozen=True, slots=True)
class LostItem:
    """What one session lost in one file."""

    id: str
    session: str
    """The agent's own id."""
    agent: str
    title: str
    turn: int
    time: str
    """Of the last of these edits."""
    path: str
    root: str
    """The working tree in which the patch applies."""
    patch: str
    added: int
    removed: int
    exact: bool
    """False where the lines around an edit have changed, so that its place is a guess."""
    masked: bool
    """It adds a line in which a secret was masked."""
    commit: str | None
    """One that has the edits, and that no branch leads to."""


@dataclass(frozen=True, slots=True)
class LostReport:
    items: list[LostItem]
    """The latest first."""
    skipped: int
    """Edits to files that are in no repo, or in one that is gone."""
    problems: list[str]
    current: bool
    """False while sessions are still being read."""


class Lost:
    def __init__(self, access: Access, views: Views) -> None:
        self._access, self._views = access, views

    def find(
        self,
        caller: Caller,
        *,
        repo: str | None = None,
        session: str | None = None,
        since: str | None = None,
        wait: float | None = None,
    ) -> LostReport:
        """For admins: a patch quotes the file on disk, which may be one that no search shows."""
        view, start, roots = self._views.of(caller), moment(since) if since else 0, None
        if repo:
            if not (root := find_root(absolute(repo))):
                raise InvalidRequestError(f"{repo} is not in a git repo.")
            roots = {main_checkout(root)}

        def find(sight: Sight) -> LostReport:
            with Traces(sight.store) as traces:
                traces.catch_up()
                search = Search(sight.store, traces, sight.projects)
                wanted = {name_of(each) for each in sight.sessions() if each.updated >= start}
                if session:
                    wanted &= search.kin.with_subagents([name_of(sight.find(session))])
                losses = search.losses(wanted, roots)
            items = [
                _item(*each)
                for each in losses.found
                if each[1].edits[-1].edit.time >= start
                and view.allows(join(each[1].root, each[1].path))
            ]
            return LostReport(items, losses.skipped, losses.problems, not sight.indexing)

        return self._access.look(view, find, wait)


def _item(session: Session, loss: Loss) -> LostItem:
    first, last = session.first, loss.edits[-1].edit
    return LostItem(
        *(loss.id, first.id, first.agent, session.title, last.turn, iso(last.time)),
        *(join(loss.root, loss.path), loss.root, loss.patch, loss.added, loss.removed),
        exact=loss.is_exact,
        masked=loss.is_masked,
        commit=loss.commit,
    )
