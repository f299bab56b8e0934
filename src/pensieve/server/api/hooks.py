"""Routes."""

from fastapi import APIRouter

from pensieve.app.application import Application


def hook_routes(application: Application) -> APIRouter:
    return APIRouter(tags=["hooks"])
