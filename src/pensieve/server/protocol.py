"""Uvicorn's quick HTTP parser, with the limit that it lacks and without the one that it has."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MOST_HEAD_BYTES = 256 * 1024


class Protocol(HttpToolsProtocol):
    _head_bytes: int | None = 0
    """How much has come of a request line and headers that are not yet complete."""

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._head_bytes is not None and not self.transport.is_closing():
            self._head_bytes += len(data)
            if self._head_bytes > MOST_HEAD_BYTES:
                self.send_400_response("The request's address and headers are too long.")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._head_bytes = 0

    def on_headers_complete(self) -> None:
        # Its URL parser stops at 64 KB, which a pasted stack trace can pass once it is encoded.
        self.url, _, query = self.url.partition(b"?")
        self._head_bytes = None
        super().on_headers_complete()
        self.scope["query_string"] = query.partition(b"#")[0]
