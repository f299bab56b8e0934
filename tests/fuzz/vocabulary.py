"""The words that a parser looks for, taken from its source, so that a fuzzer knows them too."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
COMMON = [*" \n\t\r\"'`\\()<>=;&|$-a1é\0\ud800", "İ", "\u2028", "\ufeff", "٣"]
_PATTERN_SYNTAX = re.compile(r"\(\?[:!=]|\(\?P<\w+>|\[\^?[^\]]*\]|\\[swdbSWZ]|\{[\d,]+\}|[()|?*+^]")


def words_in(*patterns):
    found = set()
    for file in (file for each in patterns for file in (ROOT / "src/pensieve").glob(each)):
        nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
        comments = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and id(node) not in comments:
                text = node.value.decode("latin-1") if isinstance(node.value, bytes) else node.value
                if isinstance(text, str):
                    found.update([text], _PATTERN_SYNTAX.split(text.replace("\\n", "\n")))
    return sorted(each for each in found if 0 < len(each) <= 50)
