"""Writes a home folder of generated repos and sessions, and DIR/facts.json to describe them."""

import argparse
from datetime import datetime
from pathlib import Path

from homes.home import MIX, NOW, generate


def _mix(text: str) -> dict[str, float]:
    pairs = (each.split("=") for each in text.split(","))
    return {agent: float(weight) for agent, weight in pairs}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m homes", description=__doc__)
    parser.add_argument("home", metavar="DIR", type=Path)
    parser.add_argument("--sessions", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1.0, help="1 is about 250 KB a session")
    parser.add_argument("--mix", type=_mix, default=MIX, help="such as claude-code=3,codex=1")
    parser.add_argument("--now", type=datetime.fromisoformat, default=NOW, help="an ISO date")
    try:
        facts = generate(**vars(parser.parse_args()))
    except (FileExistsError, ValueError) as error:
        parser.error(str(error))
    size = sum(Path(each.path).stat().st_size for each in facts)
    print(f"{len(facts):,} sessions, {size / 1e6:,.1f} MB")


main()
