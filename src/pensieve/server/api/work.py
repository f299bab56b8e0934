"""Routes."""

from fastapi import APIRouter

from pensieve.app.application import Application


def work_routes(application: Application) -> APIRouter:
    return APIRouter(tags=["work"])
