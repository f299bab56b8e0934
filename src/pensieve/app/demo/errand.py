"""Stands in for an agent in `pensieve evidence demo`: it sees a test fail, mends it and commits."""

import subprocess
import sys
from pathlib import Path

_FAULT, _REMEDY = "int(cents * 0.19)", "round(cents * 0.19)"
FILES = {
    "vat.py": f"def vat_on(cents):\n    return {_FAULT}\n",
    "test_vat.py": (
        "from unittest import TestCase\n\nfrom vat import vat_on\n\n\n"
        "class Vat(TestCase):\n    def test_rounding(self):\n"
        "        self.assertEqual(vat_on(99), 19)\n"
    ),
}


def _run(program: str, *arguments: str) -> int:
    print(f"$ {Path(program).stem}", *arguments, flush=True)
    return subprocess.call([program, *arguments], stderr=subprocess.STDOUT)


def _work() -> int:
    test = (sys.executable, "-B", "-m", "unittest", "-q")
    _run(*test)
    print("VAT is cut off where it should be rounded. Mending vat.py.")
    Path("vat.py").write_bytes(FILES["vat.py"].replace(_FAULT, _REMEDY).encode())
    author = ("-c", "user.name=Scripted agent", "-c", "user.email=agent@example.com")
    return _run(*test) or _run("git", *author, "commit", "-am", "Round VAT to the nearest cent")


if __name__ == "__main__":
    sys.exit(_work())
