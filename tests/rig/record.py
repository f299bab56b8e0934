"""Turns a run into fixtures that hold nothing of the vendor's prose or of this machine."""

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

from rig import programs
from rig.driver import CUT, KEY, load
from rig.play import play
from support import ROOT, write

FIXTURES = ROOT / "tests" / "fixtures" / "agents"
# Nothing in the scenario is this long, so a longer string is the vendor's.
LONGEST_TEXT = 700
# These say what shape a record has.
SHAPE_KEYS = {"type", "role", "name", "id", "kind"}
LONGEST_CUT_LIST = 2


def record(name):
    with tempfile.TemporaryDirectory(prefix="rig") as scratch:
        folder = Path(scratch).resolve()
        expected, home = play(name, folder), folder / "home"
        driver = load(name)(home, None, None, None)
        files = {"expected.json": json.dumps(expected, indent=1, ensure_ascii=False) + "\n"}
        for pattern in driver.transcripts:
            for path in sorted(home.glob(pattern)):
                files[str(path.relative_to(folder))] = _trimmed(driver, path)
    files = {_moved(path, folder): _moved(text, folder) for path, text in files.items()}
    for path, text in files.items():
        assert KEY not in text, f"{path} holds the API key"
        assert folder.name not in path + text, f"{path} names the scratch folder"
    shutil.rmtree(FIXTURES / name, ignore_errors=True)
    write(FIXTURES / name, files)


def _trimmed(driver, path):
    text = path.read_text(encoding="utf-8")
    if path.suffix not in (".json", ".jsonl"):
        return text
    records = filter(None, text.split("\n")) if path.suffix == ".jsonl" else [text]
    kept = (driver.trim(json.loads(record)) for record in records)
    cut = (_cut(record, driver.vendor_keys) for record in kept if record is not None)
    return "".join(json.dumps(one, ensure_ascii=False, separators=(",", ":")) + "\n" for one in cut)


def without_text(value):
    return _cut(value, (), is_vendors=True)


def _cut(value, vendor_keys, is_vendors=False):
    match value:
        case {"type": "object", "properties": _} if is_vendors:
            return {"type": "object"}
        case dict():
            return {
                key: inner
                if key in SHAPE_KEYS and isinstance(inner, str)
                else _cut(inner, vendor_keys, is_vendors or key in vendor_keys)
                for key, inner in value.items()
            }
        case list():
            kept = value[:LONGEST_CUT_LIST] if is_vendors else value
            return [_cut(inner, vendor_keys, is_vendors) for inner in kept]
        case str() if is_vendors:
            return CUT
        case str() if len(value) > LONGEST_TEXT:
            # Readers tell injected text by its tags.
            tag = re.match(r"\s*<([\w -]+)>", value)
            return f"<{tag[1]}>{CUT}</{tag[1]}>" if tag else CUT
    return value


def _moved(text, folder):
    places = {
        folder / "home": "/home/dev",
        folder / "tmp": "/tmp",
        folder: "/home",
        programs.FOLDER: "/opt/rig",
        sys.executable: "/usr/bin/python3",
        ROOT: "/opt/pensieve",
    }
    for here, there in places.items():
        text = text.replace(str(here), there)
    # Clients name folders after the working directory, with dashes for punctuation.
    for punctuation in (r"[^A-Za-z0-9]", "/"):
        text = text.replace(re.sub(punctuation, "-", str(folder / "home")), "-home-dev")
    return text
