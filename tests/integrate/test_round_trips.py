"""Whatever a file looks like, and in whatever order slots are filled and emptied, it comes back."""

import json
import tomllib

from hypothesis import given, settings
from hypothesis import strategies as st

from pensieve.agents.editing.jsonc import Document
from pensieve.agents.hooks import HOOK_FILES
from pensieve.integrate.json_slots import Hook, JsonServer, NeededKey
from pensieve.integrate.receipts import Receipt
from pensieve.integrate.text_slots import Block, TomlServer

SERVER = {"command": "/a b/pensieve", "args": ["mcp", "--data", 'C:\\é "x"']}
HOOKS = HOOK_FILES["claude"].entries(["/bin/pensieve"], "linux")[:2]
SLOTS = [JsonServer("mcpServers", SERVER), *(Hook(each.path, each.value) for each in HOOKS)]
GAPS = [
    "",
    "",
    " ",
    "\n",
    "\n  ",
    "\n\t",
    "\n\n    ",
    ' // it\'s "a", } \n',
    " /* ], */ ",
    "/*\n*/",
]
LEAVES = [1, None, True, "", "http://a/*b*/", 'a",]', "\\", "é", [], {}, {"command": "other"}]
EXAMPLES = 50


def written(value, random):
    """Return a value as JSON with comments, trailing commas and any spacing."""

    def gap():
        return random.choice(GAPS)

    if isinstance(value, dict):
        items = [f'"{key}"{gap()}:{gap()}{written(each, random)}' for key, each in value.items()]
    elif isinstance(value, list):
        items = [written(each, random) for each in value]
    else:
        return json.dumps(value, ensure_ascii=False)
    inner = ",".join(gap() + each + gap() for each in items) + random.choice(["", ","]) * bool(
        items
    )
    return ("{%s}" if isinstance(value, dict) else "[%s]") % (inner + gap())


leaves = st.sampled_from(LEAVES)
lists = st.lists(leaves, max_size=2)
values = st.fixed_dictionaries(
    {},
    optional={
        "theme": leaves,
        "mcpServers": st.dictionaries(st.sampled_from("ab"), leaves),
        "hooks": st.fixed_dictionaries({}, optional={"SessionStart": lists, "Stop": lists}),
        "last": leaves,
    },
)
randoms = st.randoms(use_true_random=True)
newlines = st.sampled_from(["\n", "\r\n"])


def install(slots, text, receipt):
    for slot in slots:
        text = slot.install(text, receipt)
        assert slot.state(text, receipt) == "installed"
        assert slot.install(text, receipt) == text
    return text


def remove(slots, text, receipt):
    for slot in slots:
        text = slot.remove(text, receipt)
    assert receipt.slots == {}
    return text


@settings(max_examples=2 * EXAMPLES)
@given(values, randoms, newlines, st.permutations(SLOTS), st.permutations(SLOTS))
def test_json_comes_back(value, random, newline, adding, removing):
    text = random.choice(GAPS) + written(value, random) + random.choice(GAPS)
    text, receipt = text.replace("\n", newline), Receipt()
    assert Document(text).value == value
    edited = install(adding, text, receipt)
    assert Document(edited).value["mcpServers"] == value.get("mcpServers", {}) | {
        "pensieve": SERVER
    }
    if "\r\n" in text:
        assert "\n" not in edited.replace("\r\n", "")
    assert remove(removing, edited, receipt) == text


@settings(max_examples=EXAMPLES)
@given(values, st.sampled_from([None, 2, 4, "\t"]), st.permutations(SLOTS))
def test_plain_json_stays_as_its_writer_would_have_it(value, indent, slots):
    value, receipt = {"first": 1, **value}, Receipt()
    edited = install(slots, json.dumps(value, indent=indent, ensure_ascii=False), receipt)
    assert edited == json.dumps(json.loads(edited), indent=indent, ensure_ascii=False)


@settings(max_examples=EXAMPLES)
@given(values, randoms, st.permutations(SLOTS))
def test_removal_after_the_file_was_laid_out_anew(value, random, slots):
    receipt = Receipt()
    edited = json.loads(install(slots, json.dumps(value), receipt))
    edited["mcpServers"]["later"] = 1
    text = written(edited, random)
    left = remove(slots, text, receipt)
    assert Document(left).value["mcpServers"] == value.get("mcpServers", {}) | {"later": 1}
    assert "pensieve" not in left
    assert Document(left).value.get("theme") == value.get("theme")


@settings(max_examples=EXAMPLES)
@given(st.lists(st.sampled_from(GAPS), max_size=3).map("".join))
def test_a_file_with_no_value_comes_back(text):
    slots, receipt = [NeededKey("version", 1), *SLOTS], Receipt()
    assert remove(reversed(slots), install(slots, text, receipt), receipt) == text


TOML_TOPS = [
    *("", "\n", "# mine\n", "model = 'x' # why\n", "n = nan\n", "mcp_servers = {}\n"),
    *('mcp_servers = { a = { command = "b" } }\n', 'mcp_servers.a.command = "b"\n'),
    *("[mcp_servers]\n", '[mcp_servers.a]\nargs = [\n  "x",\n]\n', "s = '''\n[x]\n'''\n"),
]
TOML_ENDS = ["", "\n\n", '[projects."/a b"]\n  trust = 1\n', "# [mcp_servers.pensieve]\n"]


@settings(max_examples=EXAMPLES)
@given(st.sampled_from(TOML_TOPS), st.sampled_from(TOML_ENDS), newlines, st.booleans())
def test_toml_comes_back(top, end, newline, is_ended):
    text = (top + end).removesuffix("" if is_ended else "\n").replace("\n", newline)
    slots, receipt = [TomlServer("mcp_servers", SERVER)], Receipt()
    edited = install(slots, text, receipt)
    assert tomllib.loads(edited)["mcp_servers"]["pensieve"] == SERVER
    later = f"{newline}# About the next table{newline}[later]{newline}" * text.endswith("\n")
    assert remove(slots, edited + later, receipt) == text + later


prose = st.text("a# \n\r", max_size=6)


@settings(max_examples=EXAMPLES)
@given(prose, prose, newlines)
def test_markdown_comes_back_with_what_was_written_after_the_block(text, later, newline):
    text, later = text.replace("\n", newline), later * text.endswith("\n")
    slots, receipt = [Block("## Title\n\nText")], Receipt()
    assert remove(slots, install(slots, text, receipt) + later, receipt) == text + later
