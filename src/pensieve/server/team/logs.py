"""The log of a team's server: one JSON object a line, on stderr."""

import json
import logging
from datetime import UTC, datetime

FACTS = "facts"
"""The key in a record's `extra` whose mapping joins the line."""


class _Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, FACTS, {}),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


def log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines())
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("pensieve").setLevel(logging.INFO)
    logging.captureWarnings(True)
