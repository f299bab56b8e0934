"""Routes for the queue of text jobs and its engine."""

from fastapi import APIRouter
from pydantic import BaseModel

from pensieve.app.application import Application
from pensieve.app.views import Caller
from pensieve.app.work.desk import Pending, Receipt
from pensieve.app.work.report import WorkStatus
from pensieve.server.api.search import Cwd, ScopeName


class EngineRequest(BaseModel):
    engine: str
    target: str = ""
    model: str = ""
    key: str | None = None
    environment: dict[str, str] | None = None


class RunRequest(BaseModel):
    again: bool = False


class AnswerRequest(BaseModel):
    id: str
    answer: str
    scope: str | None = None
    cwd: str | None = None


def work_routes(application: Application) -> APIRouter:
    routes, work = APIRouter(tags=["work"]), application.work

    @routes.get("/work")
    def work_status() -> WorkStatus:
        """Say which engine writes summaries, how many jobs wait, and what has failed."""
        return work.status()

    @routes.post("/work/use")
    def use_engine(request: EngineRequest) -> WorkStatus:
        """Choose `agent`, `builtin`, `cli` with a template or command, or `server` with a URL."""
        return work.use(
            request.engine, request.target, request.model, request.key, request.environment
        )

    @routes.post("/work/run")
    def run_work(request: RunRequest | None = None) -> WorkStatus:
        """Start the engine on every open job, those that failed included. This does not wait.

        `again` first deletes every summary.
        """
        return work.run(again=bool(request and request.again))

    @routes.get("/work/pending")
    def pending_work(limit: int = 3, scope: ScopeName = None, cwd: Cwd = None) -> Pending:
        """Return the newest open jobs, each with its prompt."""
        return work.desk.pending(Caller(scope, cwd), limit)

    @routes.post("/work/submit")
    def submit_work(request: AnswerRequest) -> Receipt:
        """Answer a job. The first answer wins."""
        return work.desk.submit(request.id, request.answer, Caller(request.scope, request.cwd))

    return routes
