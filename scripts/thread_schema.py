"""Rewrites docs/thread.schema.json from the records that threads are written with."""

import json
from pathlib import Path

from pensieve.threads.card import json_schema

if __name__ == "__main__":
    file = Path(__file__).resolve().parents[1] / "docs/thread.schema.json"
    file.write_text(json.dumps(json_schema(), indent=1) + "\n")
