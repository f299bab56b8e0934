"""Services to register, on loopback: a FastAPI app, an MCP server, and a server that records."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from typing import Annotated, Literal

from fastapi import Depends, FastAPI, Form, Header, HTTPException, Query, Response, UploadFile
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field

from pensieve.core.access import OWNER, Principal, Right
from pensieve.workspace.broker.records import Granting, NewTool
from pensieve.workspace.services import Call

KEY = "kennel-key-7f3a9c1e5b"
PHOTO = b"\x89PNG\r\n\x1a\n\x00\xff"


class Breed(BaseModel):
    name: str = Field(pattern="^[A-Z]")
    size: Literal["small", "large"]
    parent: "Breed | None" = None


def kennel():
    def has_the_key(x_api_key: Annotated[str, Header()]):
        if x_api_key != KEY:
            raise HTTPException(401, f"{x_api_key} is not our key")

    app = FastAPI(
        title="Dog API", description="Breeds of dog.", dependencies=[Depends(has_the_key)]
    )
    breeds = [Breed(name="Akita", size="large"), Breed(name="Beagle", size="small")]

    @app.get("/breeds")
    def list_breeds(limit: Annotated[int, Query(ge=1)] = 10) -> list[Breed]:
        """List the breeds, by name."""
        return breeds[:limit]

    @app.post("/breeds", status_code=201)
    def add_breed(breed: Breed) -> Breed:
        breeds.append(breed)
        return breed

    @app.get("/breeds/{name}")
    def get_breed(name: str) -> Breed:
        if found := [each for each in breeds if each.name == name]:
            return found[0]
        raise HTTPException(404, "No such breed")

    @app.delete("/breeds/{name}", status_code=204)
    def remove_breed(name: str) -> None:
        breeds[:] = [each for each in breeds if each.name != name]

    @app.get("/breeds/{name}/photo")
    def get_photo(name: str):
        return Response(PHOTO, media_type="image/png")

    @app.post("/photos")
    async def add_photos(photos: list[UploadFile], caption: Annotated[str, Form()]):
        files = [[each.filename, each.content_type, (await each.read()).hex()] for each in photos]
        return {"caption": caption, "files": files}

    @app.post("/notes", response_class=PlainTextResponse)
    def add_note(text: Annotated[str, Form()], tags: Annotated[list[str], Form()]):
        return f"{text} {tags}"

    return app


@contextmanager
def recording():
    """`answer` gets each request, and gives a status, headers and a body or its chunks."""
    seen = SimpleNamespace(requests=[], answer=lambda request: (200, {}, {"ok": True}))

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            request = SimpleNamespace(
                verb=self.command, path=self.path, headers=self.headers, body=body
            )
            seen.requests.append(request)
            status, headers, content = seen.answer(request)
            if isinstance(content, dict | list):
                headers = {"Content-Type": "application/json"} | headers
                content = json.dumps(content).encode()
            self.send_response(status)
            for each in headers.items():
                self.send_header(*each)
            self.end_headers()
            for chunk in [content] if isinstance(content, bytes) else content:
                self.wfile.write(chunk)

        do_GET = do_POST = do_PUT = do_DELETE = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None
        seen.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield seen
        server.shutdown()


def document(paths=None, url="https://api.example.com", **rest):
    paths = paths or {"/things": {"get": {"operationId": "list"}, "post": {"operationId": "add"}}}
    head = {"openapi": "3.0.3", "info": {"title": "Things"}, "servers": [{"url": url}]}
    return head | {"paths": paths} | rest


def member(name):
    return Principal(name, name, frozenset(Right) - {Right.ADMIN}, account=name)


class Desk:
    """The broker of a `Commons`, in short."""

    def __init__(self, commons):
        self.commons, self.broker = commons, commons.broker

    def register(self, name="things", asker=OWNER, **fields):
        allowed = {"allow_private": asker is OWNER}
        return self.broker.tools.register(asker, NewTool(name=name, **allowed | fields))

    def agent(self, name="bot", owner=OWNER):
        id = self.commons.accounts.agents.create(owner, name).id
        rights = frozenset({Right.TOOLS, Right.TABLES, Right.FILES})
        return Principal(f"token-{id}", name, rights, owner.account, id)

    def grant(self, tool, agent, methods=None, asker=OWNER, **more):
        asked = Granting(agent=agent.agent, methods=methods, **more)
        return self.broker.grants.grant(asker, tool, asked)

    def rpc(self, who, method, params=None):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return json.loads(
            self.broker.answer(json.dumps(request).encode(), Call(who, "http://here"))
        )

    def invoke(self, who, tool, method, params=None):
        asked = {"toolId": tool, "method": method, "params": params}
        return self.rpc(who, "agent.sdk.tool.invoke", asked)

    def call(self, method, params=None, tool="things", who=OWNER):
        reply = self.invoke(who, tool, method, params)
        assert "result" in reply, reply
        return reply["result"]

    def error(self, method, params=None, tool="things", who=OWNER):
        return self.invoke(who, tool, method, params)["error"]

    def specs(self, who):
        specs = self.rpc(who, "agent.sdk.specs")["result"]["specs"]
        return {each["service"]["name"]: each for each in specs}

    def log(self, asker=OWNER, **filters):
        return self.broker.log.page(asker, **filters).calls
