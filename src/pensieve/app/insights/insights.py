"""Builds the sections and their kinds of job."""

from collections.abc import Callable

from pensieve.app.insights import records
from pensieve.app.insights.asking import Where, where
from pensieve.app.insights.code_charts import CodeCharts
from pensieve.app.insights.kinds import Material, ProjectThemes, ShippedSummaries, TopicNames
from pensieve.app.insights.work_charts import WorkCharts
from pensieve.app.insights.writing import permission
from pensieve.app.people.knowledge import Knowledge
from pensieve.app.sessions.activity import Activity
from pensieve.app.sessions.projects import Projects
from pensieve.app.threads.browser import Browser
from pensieve.app.views import Caller
from pensieve.core.jobs import Jobs
from pensieve.core.redaction.redactor import Redactor
from pensieve.core.settings import Settings


class Insights:
    def __init__(
        self,
        material: Material,
        knowledge: Knowledge,
        sums: Activity,
        threads: Browser,
        projects: Projects,
        jobs: Jobs,
        settings: Callable[[], Settings],
        redactor: Callable[[], Redactor],
    ) -> None:
        self._from, self._settings = material, settings
        parts = (jobs, settings, redactor, material)
        names, themes, shipped = TopicNames(*parts), ProjectThemes(*parts), ShippedSummaries(*parts)
        self.kinds = (names, themes, shipped)
        self.work = WorkCharts(material, sums, threads, projects, names, themes)
        self.code = CodeCharts(material, knowledge, shipped)
        material.topics.name_of = names.name_of

    def where(self, caller: Caller, repo: str | None) -> Where:
        return where(self._from.views, caller, repo)

    def projects(self, caller: Caller) -> records.Projects:
        sources = self._from.facts.projects(self._from.views.of(caller))
        found = [records.Project(each.root, each.name, each.is_repo) for each in sources]
        found.sort(key=lambda each: (each.name.casefold(), each.root))
        return records.Projects(found, permission(self._settings()))
