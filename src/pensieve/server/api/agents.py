"""Routes."""

from fastapi import APIRouter

from pensieve.app.application import Application


def agent_routes(application: Application) -> APIRouter:
    return APIRouter(tags=["agents"])
