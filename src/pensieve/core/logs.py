"""The daemon's log: a few rotating files in the data folder."""

import logging
from logging.handlers import RotatingFileHandler

_FILE_BYTES = 2_000_000
_OLD_FILES = 3


def log_to(path: str) -> None:
    handler = RotatingFileHandler(
        path,
        maxBytes=_FILE_BYTES,
        backupCount=_OLD_FILES,
        encoding="utf-8",
        errors="backslashreplace",
    )
    logging.basicConfig(
        handlers=[handler], format="%(asctime)s %(levelname)s %(name)s: %(message)s", force=True
    )
    logging.getLogger("pensieve").setLevel(logging.INFO)
    logging.captureWarnings(True)
