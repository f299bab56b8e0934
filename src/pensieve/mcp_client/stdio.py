"""A server behind a command.

The SDK's own transport buffers a line of any length, and its server outlives our being killed.
"""

import json
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from anyio.abc import ByteReceiveStream, ByteSendStream, Process
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from pensieve.core.programs import find_program
from pensieve.mcp_client.records import Server, ServerError
from pensieve.mcp_client.secrets import program_of
from pensieve.mcp_client.watch import Watch

_ENDING_SECONDS = 15
_CLOSED = (anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)


class ExitedError(Exception):
    pass


@asynccontextmanager
async def stdio(
    server: Server, inherited: Mapping[str, str], watch: Watch
) -> AsyncIterator[tuple[Any, Any]]:
    order = _order(server, inherited)
    guard = await _start()
    assert guard.stdin and guard.stdout and guard.stderr  # noqa: PT018
    heard, incoming = anyio.create_memory_object_stream[SessionMessage](0)
    outgoing, to_say = anyio.create_memory_object_stream[SessionMessage](0)
    try:
        with heard, incoming, outgoing, to_say:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(_write, order, to_say, guard.stdin)
                tasks.start_soon(_read, guard.stdout, heard, watch)
                tasks.start_soon(_await_exit, guard, guard.stderr, watch)
                yield incoming, outgoing
                tasks.cancel_scope.cancel()
    finally:
        with anyio.move_on_after(_ENDING_SECONDS, shield=True):
            await guard.aclose()


def _order(server: Server, inherited: Mapping[str, str]) -> bytes:
    """It goes through the pipe, where no other user can read it."""
    # A server that signs in by itself is not to open a browser behind the user's back.
    environment = {**inherited, "BROWSER": "true", **server.environment}
    folder = server.cwd if server.cwd and os.path.isdir(server.cwd) else os.path.expanduser("~")
    program = server.command[0]
    if os.path.dirname(program):
        program = os.path.join(folder, os.path.expanduser(program))
    if not (found := find_program(program, path=environment.get("PATH", os.defpath))):
        raise ServerError(
            "unreachable", f"`{program_of(server)}` is not installed, or is not on the PATH."
        )
    return json.dumps([[found, *server.command[1:]], environment, folder]).encode() + b"\n"


async def _start() -> Process:
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW
    command = [sys.executable, "-P", "-m", "pensieve.mcp_client.guard"]
    return await anyio.open_process(command, start_new_session=True, creationflags=flags)


async def _write(
    order: bytes, messages: MemoryObjectReceiveStream[SessionMessage], pipe: ByteSendStream
) -> None:
    with suppress(*_CLOSED):
        await pipe.send(order)
        async for each in messages:
            line = each.message.model_dump_json(by_alias=True, exclude_unset=True)
            await pipe.send(line.encode() + b"\n")


async def _read(
    pipe: ByteReceiveStream, messages: MemoryObjectSendStream[SessionMessage], watch: Watch
) -> None:
    pending = bytearray()
    with suppress(*_CLOSED):
        async for chunk in pipe:
            if not watch.has_room_for(len(chunk), chunk.count(b"\n")):
                return
            pending += chunk
            if b"\n" not in chunk:
                continue
            *lines, pending = pending.split(b"\n")
            for line in lines:
                try:
                    message = jsonrpc_message_adapter.validate_json(
                        line.decode(errors="replace"), by_name=False
                    )
                except ValueError:
                    # A banner or a usage text, which may say why no answer comes.
                    watch.overhear(bytes(line) + b"\n")
                else:
                    await messages.send(SessionMessage(message))


async def _await_exit(guard: Process, stderr: ByteReceiveStream, watch: Watch) -> None:
    with suppress(*_CLOSED):
        async for chunk in stderr:
            watch.overhear(chunk)
            if not watch.has_room_for(len(chunk)):
                return
    watch.exit_code = await guard.wait()
    watch.end(ExitedError())
