"""Measures the People tab's routes on a generated history with 3,000 authors."""

import argparse
import random
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from daemon import sandbox

_GIVEN = "Ada Bo Cy Dara Eli Femi Gus Hana Ivo Jun Kai Lena Mo Nia Oto Pia Raj Suki Teo Uma".split()
_SYLLABLES = "bar len mor quil ros tam vel win dor fen kis lu".split()
_FILES, _YEARS, _ME = 5000, 6, "a0@example.invalid"


def history(authors: int, commits: int) -> Iterator[str]:
    """Yield a fast-import stream. Everyone commits once, and a few commit often."""
    chance, span = random.Random(1), _YEARS * 365 * 86_400
    names = [
        f"{chance.choice(_GIVEN)} {''.join(chance.choices(_SYLLABLES, k=4)).title()}"
        for _ in range(authors)
    ]
    order = [*range(authors), *(int(authors * chance.random() ** 5) for _ in range(commits))]
    chance.shuffle(order := order[:commits])
    for number, author in enumerate(order):
        moment = int(time.time() - span + number / commits * span)
        who = f"{names[author]} <a{author}@example.invalid> {moment} +0000"
        yield f"commit refs/heads/main\ncommitter {who}\ndata 6\nChange\n"
        for file in chance.sample(range(_FILES), chance.randint(1, 3)):
            text = f"value = {number}\n"
            yield f"M 100644 inline src/part{file % 50}/f{file}.py\ndata {len(text)}\n{text}\n"


def make_repo(repo: Path, authors: int, commits: int) -> None:
    subprocess.run(["git", "init", "-q", "-b", "main", repo], check=True)
    stream = "".join(history(authors, commits)).encode()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo, input=stream, check=True)
    subprocess.run(["git", "config", "user.email", _ME], cwd=repo, check=True)
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=repo, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--authors", type=int, default=3000)
    parser.add_argument("--commits", type=int, default=20_000)
    arguments = parser.parse_args()
    with sandbox() as box:
        make_repo(repo := box.home / "repo", arguments.authors, arguments.commits)
        box.run("search", "value", str(repo))
        asked = {
            "The first network": ("people", {"wait": 600}),
            "The next": ("people", {}),
            "The first filter": ("people", {"q": "ada"}),
            "The next filter": ("people", {"q": "hana"}),
            "Everyone": ("people", {"limit": 5000}),
            "One person": ("people/a1@example.invalid", {}),
        }
        for name, (route, parameters) in asked.items():
            began = time.perf_counter()
            box.get(route, **parameters)
            print(f"{name}: {(time.perf_counter() - began) * 1000:,.0f} ms")


if __name__ == "__main__":
    main()
