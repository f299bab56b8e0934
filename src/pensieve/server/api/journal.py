"""The journaling of sessions. The journal's pages are the wiki's."""

from fastapi import APIRouter

from pensieve.app.application import Application
from pensieve.app.journal.journalist import JournalStatus


def journal_routes(application: Application) -> APIRouter:
    routes = APIRouter(tags=["journal"])

    @routes.get("/journal")
    def journal_status() -> JournalStatus:
        """Say whose sessions are journaled, and how many entries wait."""
        return application.journalist.status()

    @routes.post("/journal/run")
    def run_journal() -> JournalStatus:
        """Journal what is new in every session, without waiting for it to go quiet."""
        return application.journalist.run(everything=True)

    return routes
