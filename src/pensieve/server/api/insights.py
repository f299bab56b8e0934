"""Routes for the Insights tab, one for each of its sections."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from pensieve.app.application import Application
from pensieve.app.insights import records
from pensieve.app.insights.asking import Where, period_of
from pensieve.app.library import absolute
from pensieve.app.views import Caller
from pensieve.insights.activity import Activity
from pensieve.insights.periods import Period
from pensieve.insights.spending import Spending
from pensieve.people.answers import Footprints, UnexploredAreas
from pensieve.server.api.search import LONGEST_WAIT, Cwd, ScopeName
from pensieve.server.api.sessions import Time

Repo = Annotated[str | None, Query(description="One repo or folder, by its name or its path.")]
Days = Annotated[int | None, Query(description="The last days, today included: 30. 0 is all.")]
Patience = Annotated[
    float, Query(ge=0, le=LONGEST_WAIT, description="Seconds to spend on history, blame or topics.")
]
_USUAL_WAIT = 10


def _period(days: Days = None, since: Time = None, until: Time = None) -> Period:
    return period_of(days, since, until)


When = Annotated[Period, Depends(_period)]


def insight_routes(application: Application) -> APIRouter:
    routes, insights = APIRouter(prefix="/insights", tags=["insights"]), application.insights

    def place(repo: Repo = None, scope: ScopeName = None, cwd: Cwd = None) -> Where:
        return insights.where(Caller(scope, cwd), repo)

    here = Depends(place)

    @routes.get("/projects")
    def insight_projects(scope: ScopeName = None, cwd: Cwd = None) -> records.Projects:
        """List the repos and folders that `repo` can name, and say whether a model writes."""
        return insights.projects(Caller(scope, cwd))

    @routes.get("/activity")
    def insight_activity(when: When, where: Where = here, wait: Patience = _USUAL_WAIT) -> Activity:
        """Count commits, sessions and changed files, by this machine's days."""
        return insights.work.activity(where, when, wait)

    @routes.get("/tokens")
    def insight_tokens(when: When, where: Where = here) -> Spending:
        """Sum agents' tokens by agent, model and project."""
        return insights.work.tokens(where, when)

    @routes.get("/topics")
    def insight_topics(
        when: When, where: Where = here, wait: Patience = _USUAL_WAIT
    ) -> records.TopicChart:
        """List topics, those that the period's work touched most first."""
        return insights.work.topics(where, when, wait)

    @routes.get("/themes")
    def insight_themes(
        when: When, where: Where = here, wait: Patience = _USUAL_WAIT
    ) -> records.Themes:
        """Give each project's themes in the period, and its unfinished threads."""
        return insights.work.themes(where, when, wait)

    @routes.get("/footprint")
    def insight_footprint(where: Where = here, wait: Patience = _USUAL_WAIT) -> Footprints:
        """Give your share of each repo's lines."""
        return insights.code.footprint(where, wait)

    @routes.get("/unexplored")
    def insight_unexplored(where: Where = here, wait: Patience = _USUAL_WAIT) -> UnexploredAreas:
        """List the areas next to your work that you have not touched, with their owners."""
        return insights.code.unexplored(where, wait)

    @routes.get("/shipped")
    def insight_shipped(where: Where = here, wait: Patience = _USUAL_WAIT) -> records.Teammates:
        """Say what each teammate committed in the last 90 days."""
        return insights.code.shipped(where, wait)

    @routes.get("/gaps")
    def insight_gaps(
        folder: Annotated[str | None, Query(description="An absolute path to look into.")] = None,
        where: Where = here,
        wait: Patience = _USUAL_WAIT,
    ) -> records.GapMap:
        """Give one level of the treemap of knowledge gaps, and the worst gaps in it."""
        return insights.code.gaps(where, absolute(folder) if folder else None, wait)

    return routes
