"""One HTTP request to the daemon on loopback.

`http.client` takes longer to import than a search takes to run. HTTP/1.0 needs no more than this:
the reply is never chunked, and ends when the connection closes. Even `socket` would add a tenth
to a hook's time, for the enums that it puts around `_socket`.
"""

import _socket

from pensieve.core.paths import HOST

_UNRESERVED = frozenset(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~")


def quote(text: str) -> str:
    encoded = text.encode(errors="replace")
    return "".join(chr(byte) if byte in _UNRESERVED else f"%{byte:02X}" for byte in encoded)


def with_query(path: str, parameters: dict[str, object]) -> str:
    query = "&".join(
        f"{name}={quote(str(value))}" for name, value in parameters.items() if value is not None
    )
    return f"{path}?{query}" if query else path


def exchange(
    port: int, method: str, target: str, headers: dict[str, str], body: bytes
) -> tuple[int, bytes]:
    """Return the status and body of the reply, or raise `OSError` if there was no whole one."""
    fields = {"Host": f"{HOST}:{port}", "Content-Length": str(len(body)), **headers}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    connection = _socket.socket()
    try:
        connection.connect((HOST, port))
        connection.sendall(f"{method} {target} HTTP/1.0\r\n{head}\r\n".encode("ascii") + body)
        reply = b"".join(iter(lambda: connection.recv(1 << 16), b""))
    finally:
        connection.close()
    reply_head, separator, content = reply.partition(b"\r\n\r\n")
    if not separator:
        raise ConnectionError("the connection closed before a reply")
    return int(reply_head.split(None, 2)[1]), content
