"""The shortcuts through the history must give what git gives without them."""

import random
import subprocess
from functools import partial

import known_history as known
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensieve.people.borrowed import is_borrowed_path, is_bot, says_it_is_generated
from pensieve.people.ownership import UNCOMMITTED, with_edits
from pensieve.sources.git import command
from pensieve.sources.git.blame import Run, blame
from pensieve.sources.git.blame_graph import Graph
from pensieve.sources.git.commits import files_in, head_of, read_log, read_touched
from pensieve.sources.git.edits import Replaced
from pensieve.sources.git.sieve import write_sieves

from support import git


def tangled_history(folder, seed, commits):
    """Branches that edit, rename, split, reindent, revert and merge."""
    chance, trees, stream = random.Random(seed), [], []

    def block():
        name = f"{chance.getrandbits(80):x}"
        return tuple(
            f"line_{n}_of_{name} = compute_{name}({n})\n" for n in range(chance.randint(1, 4))
        )

    for number in range(commits):
        parents = [max(number - chance.choice((1, 1, 1, 2, 5)), 0)] if number else []
        tree = dict(trees[parents[0]]) if parents else {f"f{n}.py": (block(),) for n in range(5)}
        path, other = chance.choice(sorted(tree)), chance.choice(sorted(tree))
        at = chance.randrange(len(tree[path]) + 1)
        match chance.choice("add add add cut rename move split indent merge revert".split()):
            case "add":
                tree[path] = (*tree[path][:at], block(), *tree[path][at:])
            case "cut":
                tree[path] = tree[path][:at] + tree[path][at + 1 :]
            case "rename":
                tree[f"d{number % 3}/r{number}.py"] = tree.pop(path)
            case "move" if path != other:
                tree[path], tree[other] = tree[path][:at], tree[other] + tree[path][at:]
            case "split":
                tree[path], tree[f"s{number}.py"] = tree[path][:at], tree[path][at:]
            case "indent":
                tree[path] = tuple(tuple(f" {line}" for line in each) for each in tree[path])
            case "merge" if number > 3:
                parents = list(dict.fromkeys([*parents, chance.randrange(number - 3, number)]))
                for name, theirs in trees[parents[-1]].items():
                    ours = tree.get(name, ())
                    tree[name] = ours + tuple(each for each in theirs if each not in ours)
            case "revert" if number:
                tree = dict(chance.choice(trees[-4:]))
        trees.append(tree)
        stream.append(f"commit refs/heads/main\nmark :{number + 1}\n")
        stream.append(f"committer A <a@example.invalid> {10**9 + number} +0000\ndata 0\n")
        stream += (f"{how} :{n + 1}\n" for how, n in zip(("from", "merge"), parents, strict=False))
        stream.append("deleteall\n")
        for name, blocks in tree.items():
            text = "".join(line for each in blocks for line in each)
            stream.append(f"M 100644 inline {name}\ndata {len(text)}\n{text}\n")
    git(folder, "init", "-q", "-b", "main")
    asked = ["git", "fast-import", "--quiet", "--force"]
    subprocess.run(asked, cwd=folder, input="".join(stream).encode(), check=True)


def graph_of(root, most=10_000):
    log = read_log(root, head := head_of(root), most)
    return Graph(head, {each.id: each.parents for each in log}, read_touched(root, log)), log


def plain(folder, path, ignored=()):
    options = [f"--ignore-rev={each}" for each in ignored]
    lines = git(folder, "blame", "-w", "-M", "-C", "-ls", "--root", *options, "HEAD", "--", path)
    return [line.split()[0] for line in lines.splitlines()]


def by_line(runs):
    return [run.commit for run in runs for _ in range(run.lines)]


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 18))]
)
def test_each_line_is_blamed_on_the_commit_that_git_names(tmp_path, seed):
    tangled_history(tmp_path, seed, 120)
    if seed % 3 == 0:
        git(tmp_path, "commit-graph", "write", "--reachable")
    graph, log = graph_of(root := str(tmp_path))
    ignored = [each.id for each in log[3::9]] * (seed % 2)
    for path in sorted(files_in(root, graph.head)):
        assert by_line(blame(root, path, graph, ignored)) == plain(tmp_path, path, ignored), path


def test_lines_that_went_to_another_file_and_came_back(tmp_path):
    """While they were away, they were deleted and written again."""
    ours, theirs, moving = (known.functions(name) for name in ("ours", "theirs", "moving_about"))
    known.start(tmp_path)
    for files in (
        {"a.py": ours + moving, "b.py": theirs},
        {"a.py": ours, "b.py": theirs + moving},
        {"b.py": theirs},
        {"b.py": theirs + moving},
        {"c.py": "other = 1\n"},
        {"a.py": ours + moving, "b.py": theirs},
    ):
        known.commit_as(tmp_path, known.SAM, 1, files)
    graph, log = graph_of(root := str(tmp_path))
    (scratch := tmp_path / "scratch").mkdir()
    found = by_line(blame(root, "a.py", graph, (), scratch=scratch))
    assert (found, list(scratch.iterdir())) == ([log[5].id] * 6 + [log[2].id] * 6, [])


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_git_takes_the_sieves_as_sound_objects(tmp_path, hashes):
    git(tmp_path, "init", "-q", f"--object-format={hashes}", repo := tmp_path / "repo")
    kept = ["a-b.py", "a.py", "a/b/é.py", "a/c.py", *(f"many/{n}.py" for n in range(100))]
    known.commit_as(repo, known.SAM, 2, {name: name for name in [*kept, "a/left.py"]})
    known.commit_as(repo, known.SAM, 1)
    upper, lower = git(repo, "rev-list", "HEAD").split()
    folder = tmp_path / 'an: "odd\\ é name'
    sieve = write_sieves(str(repo), folder, {upper: lower}, [*kept, "a", "no"])[upper]
    ask = partial(command.git, str(repo), more_objects=str(folder))
    assert ask("fsck", "--strict", "--no-dangling", sieve) == ""
    assert ask("diff", "--name-status", f"{sieve}^!") == "D\ta/left.py\n"


def test_a_history_that_is_cut_short_blames_no_older_line_on_a_commit_in_it(tmp_path):
    tangled_history(tmp_path, 5, 80)
    graph, log = graph_of(root := str(tmp_path), most=15)
    read, older = {each.id for each in log}, 0
    for path in sorted(files_in(root, graph.head)):
        ours = by_line(blame(root, path, graph, ()))
        for found, true in zip(ours, plain(tmp_path, path), strict=True):
            assert found == true if true in read else found not in read
            older += true not in read
    assert older


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), max_size=6))
def test_edits_replace_lines_and_keep_the_rest_in_order(changes):
    hunks, expected, at = [], [], 0
    for kept, removed, added in changes:
        expected += [*map(str, range(at, at + kept)), *[UNCOMMITTED] * added]
        hunks.append(Replaced(at + kept, removed, added))
        at += kept + removed
    runs = [Run(1, str(number)) for number in range(at + 1)]
    assert by_line(with_edits(runs, hunks)) == [*expected, str(at)]


@pytest.mark.parametrize(
    ("name", "email", "expected"),
    [
        ("dependabot[bot]", "1+dependabot[bot]@users.noreply.github.com", True),
        ("Renovate Bot", "bot@renovateapp.com", True),
        ("GitHub Action", "action@github.com", True),
        ("release-bot", "eng@acme.dev", True),
        ("Acme CI", "builds@acme.dev", True),
        ("Jenkins", "builds@acme.dev", True),
        ("Leeroy Jenkins", "leeroy@acme.dev", False),
        ("Jenkins Okoro", "jo@acme.dev", False),
        ("Ann Talbot", "talbot@acme.dev", False),
        ("Ci Wei", "wei@acme.dev", False),
        ("Sam", "1+sam@users.noreply.github.com", False),
    ],
)
def test_bots(name, email, expected):
    assert is_bot(name, email) == expected


def test_generated_and_vendored_files():
    theirs = "vendor/a.go web/node_modules/b.js api_pb2.py yarn.lock package-lock.json de/app.po"
    ours = "legacy/billing.py src/vendors/list.py generator.py src/lock.py app/deps/auth.py"
    assert all(map(is_borrowed_path, theirs.split()))
    assert not any(map(is_borrowed_path, ours.split()))
    assert says_it_is_generated("// Code generated by stringer; DO NOT EDIT.\n")
    assert says_it_is_generated("/*\n * @generated\n */")
    assert says_it_is_generated("# This file was automatically generated by SWIG.\n")
    assert not says_it_is_generated('HEADER = "// Code generated by us. DO NOT EDIT."\n')
    assert not says_it_is_generated('"""Generated ids are random."""\n')
