"""In docs/limits.md each figure is followed by `<!--module:expression-->`, which must equal it."""

import re
from importlib import import_module

from support import ROOT

PAGE = (ROOT / "docs/limits.md").read_text()
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400}
UNITS = {"": 1, "kB": 10**3, "MB": 10**6, "GB": 10**9}
UNITS |= {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "TiB": 2**40}
UNITS |= SECONDS | {f"{name}s": value for name, value in SECONDS.items()}
FIGURE = re.compile(r"(\d[\d,]*) ?(\w*)<!--([\w.]+):(.+?)-->")

NO_LIMITS = {
    "how much is shown, or done at a time": """app.insights.kinds
        app.insights.work_charts:MOST_LISTED insights.themes
        insights.treemap evidence.sink.disposal threads.handoff.account
        sources.connections.storage.markdown workspace.broker.rows threads.watch
        workspace.broker.calling.sessions sources.files.media:LONGEST_SIDE""",
    "what a float can hold": "workspace.tables.values:LARGEST_EXACT",
    "when to try again or give up": """core.web threads.polling
        sources.connections.reading.collecting""",
    "what is taken for a secret or an id": """core.redaction.fingerprints workspace.broker.masking
        app.sessions.access""",
    "beyond what any other limit lets through": """app.insights.asking blobs.locked.store
        evidence.changes evidence.verify.exports.lines:MOST_LINE_BYTES""",
}


def value_of(module, expression):
    """A plain number is read from the source, since a module may need an extra to be imported."""
    source = (ROOT / "src/pensieve" / f"{module.replace('.', '/')}.py").read_text()
    if plain := re.search(rf"(?m)^{re.escape(expression)} = ([\d_.* ]+)$", source):
        return eval(plain[1])
    return eval(expression, dict(vars(import_module(f"pensieve.{module}"))))


def test_each_figure_is_the_codes():
    wrong = []
    for number, unit, module, expression in FIGURE.findall(PAGE):
        try:
            value = value_of(module, expression)
        except (NameError, AttributeError, OSError):
            wrong.append(f"{module}:{expression} has moved, and docs/limits.md must follow it")
            continue
        if int(number.replace(",", "")) * UNITS[unit] != float(value):
            wrong.append(f"{module}:{expression} is {value}, not {number} {unit}")
    assert wrong == []


def test_no_figure_stands_without_its_constant():
    rows = [line.split("|") for line in FIGURE.sub("", PAGE).splitlines() if line.startswith("|")]
    assert [row[1] for row in rows if re.search(r"\d", row[2])] == []


def test_each_public_bound_in_the_code_is_on_the_page():
    known = {f"{module}:{name}" for _, _, module, name in FIGURE.findall(PAGE)}
    known |= {each for names in NO_LIMITS.values() for each in names.split()}
    missing = []
    for file in (source := ROOT / "src/pensieve").rglob("*.py"):
        module = ".".join(file.relative_to(source).with_suffix("").parts)
        for names in re.findall(r"^([A-Z][A-Z_, ]*) = ", file.read_text(), re.MULTILINE):
            bounds = re.findall(r"\b(?:MOST|LONGEST|LARGEST|SHORTEST|DEEPEST)\w*", names)
            missing += [f"{module}:{e}" for e in bounds if not {module, f"{module}:{e}"} & known]
    assert missing == [], "give each a row in docs/limits.md, or a reason in NO_LIMITS"
