"""What the wiki's two sets of routes share."""

from typing import Annotated

from fastapi import Depends, Header
from pydantic import BaseModel
from starlette.convertors import PathConvertor, register_url_convertor

from pensieve.memory.records import Edit


class _Anything(PathConvertor):
    """Lets a title with a slash or a line end reach its route, to be refused with the reason."""

    regex = "(?s:.*)"


register_url_convertor("anything", _Anything())


async def _declared(
    x_pensieve_agent: Annotated[str | None, Header(description="Who is writing.")] = None,
) -> str | None:
    # Headers are read as Latin-1, and clients send UTF-8.
    return x_pensieve_agent and x_pensieve_agent.encode("latin-1").decode(errors="replace")


Declared = Annotated[str | None, Depends(_declared)]


class WritePage(BaseModel):
    content: str
    summary: str
    base_rev: int | None = None


class EditPage(BaseModel):
    summary: str
    old_text: str | None = None
    new_text: str | None = None
    section: str | None = None
    append: str | None = None
    request_id: str | None = None

    @property
    def edit(self) -> Edit:
        return Edit(self.old_text, self.new_text, self.section, self.append, self.request_id)
