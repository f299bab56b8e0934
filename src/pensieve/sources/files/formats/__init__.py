"""One reader for each kind of document whose text is not simply its bytes.

A reader is a module with `read(file) -> Iterator[Piece]`. It yields in reading order, and is not
asked for more once there is enough. Whatever it raises counts as damage, unless it is an
`UnreadError`. Readers are imported only by the child processes that run them.
"""
