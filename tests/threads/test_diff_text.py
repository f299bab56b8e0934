"""The one reader of git's patches, on what real git prints for awkward names and lines."""

from pensieve.sources.git import deltas, patches
from pensieve.sources.git.edits import Edit, Replaced, edits_since
from pensieve.sources.git.provenance import uncommitted_swaps

from support import git, write

NAMES = ["a b/c b/d.py", "naïve.py", "plain.py"]
BEFORE = "one\n-- two\nthree\n"
AFTER = "one\n++ b/other\n@@ -1 +1 @@\ndiff --git a b\nthree\n"


def test_every_reader_agrees_on_names_and_on_lines_that_look_like_headers(tmp_path):
    root = str(tmp_path)
    git(root, "init")
    write(tmp_path, dict.fromkeys(NAMES, BEFORE) | {"old name.py": "kept as it is\n"})
    git(root, "add", ".")
    git(root, "commit", "-m", "First")
    write(tmp_path, dict.fromkeys(NAMES, AFTER))
    git(root, "mv", "old name.py", "new näme.py")
    added = AFTER.splitlines()[1:-1]

    swaps = uncommitted_swaps(root, NAMES[0])
    assert swaps == [(name, 2, ["-- two"], name, 2, added) for name in NAMES]
    edits = {name: Edit(name, (Replaced(1, 1, 3),)) for name in NAMES}
    assert edits_since(root, "HEAD") == edits | {"new näme.py": Edit("old name.py")}
    changes = patches.uncommitted(root)
    assert [list(changes[name].added_lines()) for name in NAMES] == [added] * 3
    named = {each.path: each.old_path for each in deltas.uncommitted_diffs(root, is_staged=False)}
    assert named == {name: name for name in NAMES} | {"new näme.py": "old name.py"}
