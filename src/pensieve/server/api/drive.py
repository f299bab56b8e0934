"""Routes of the app's file browser. It sends and fetches bytes through the Files service."""

from typing import Annotated

from fastapi import APIRouter, Query

from pensieve.server.guard import Asker, Origin
from pensieve.workspace.drive.drive import Drive
from pensieve.workspace.drive.previews import Preview, preview
from pensieve.workspace.drive.records import FileParams, Listing, ListParams, Usage
from pensieve.workspace.services import Call


def drive_routes(drive: Drive) -> APIRouter:
    routes = APIRouter(tags=["workspace"])

    @routes.get("/workspace/files")
    def list_files(params: Annotated[ListParams, Query()], asker: Asker) -> Listing:
        """List a folder, as the method `list` does."""
        return drive.listing(params, asker)

    @routes.get("/workspace/files/usage")
    def file_usage(asker: Asker) -> Usage:
        """Count the files, and those whose text is not searched."""
        return drive.usage(asker)

    @routes.get("/workspace/files/preview")
    def preview_file(
        params: Annotated[FileParams, Query()], asker: Asker, origin: Origin
    ) -> Preview:
        """Return a file's versions, and the start of its text, its rows or its picture."""
        return preview(drive, params, Call(asker, origin))

    @routes.delete("/workspace/files")
    def delete_files(path: str, asker: Asker) -> dict[str, int]:
        """Erase a file with its versions, or with a `/` at the end a folder. Agents may not."""
        return {"deleted": drive.delete(path, asker)}

    return routes
