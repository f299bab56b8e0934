import os

import pytest

from pensieve.app.source import item_id
from pensieve.sources.files.manifests import dependencies
from pensieve.sources.files.reading import MOST_FILE_BYTES, read_file
from pensieve.sources.files.rules import Rules, Skip

from support import git, make_repo, need, write

TEXT = "# Les données sont déjà triées par numéro de référence.\ndef trier():\n    pass\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    write(tmp_path, {"a.py": TEXT.replace("\n", newline).encode(encoding)})
    assert read_file(str(tmp_path / "a.py")).text == TEXT


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("shift_jis", "# 設定ファイルを読み込んで結果を返します\n"),
        ("gbk", "# 读取配置文件并返回结果\n"),
    ],
)
def test_east_asian_encodings(tmp_path, encoding, text):
    write(tmp_path, {"a.py": text.encode(encoding)})
    assert read_file(str(tmp_path / "a.py")).text == text


@pytest.mark.parametrize(
    "name",
    [
        ".env",
        ".env.production",
        "prod.env",
        "ID_RSA",
        "id_ed25519.pub",
        "server.PEM",
        "credentials",
        "aws-credentials.json",
        "secrets.yaml",
        "1Password Emergency Kit A3.pdf",
        "terraform.tfstate",
        "secrets.yaml.bak",
        ".netrc~",
        ".bash_history",
        "id_rsa_work",
    ],
)
def test_secret_names(name):
    assert Rules().skips_file(name, f"/r/{name}") == Skip.SECRET


@pytest.mark.parametrize(
    "name",
    ["credentials.py", "secrets.go", "environment.ts", "keys.rs", "password.c", "id_rsa_parser.py"],
)
def test_code_about_secrets_is_not_a_secret(name):
    assert Rules().skips_file(name, f"/r/{name}") is None


def test_bad_files_are_skipped_and_counted(app, home):
    outside = write(home / "outside", {"x.txt": "marker"})
    repo = make_repo(
        home / "r",
        {
            "good.py": "marker",
            "empty.py": "",
            "with space #1 'é'.py": "marker",
            ":(odd)*.py": "marker",
            "blob.dat": b"marker\0\1\2",
            "bundle.js": "marker;" * 2000,
            "paragraph.md": "marker " * 2000,
            ".env": "marker",
            "deploy-notes": "-----BEGIN OPENSSH PRIVATE KEY-----\nmarker",
            "node_modules/x/index.js": "marker",
            "line\nbreak.py": "marker",
        },
    )
    write(
        repo,
        {"huge.log": b"marker\n" * (MOST_FILE_BYTES // 7 + 1), os.fsdecode(b"\xff.py"): "marker"},
    )
    (repo / "loop").symlink_to(repo)
    (repo / "self").symlink_to(repo / "self")
    (repo / "out.txt").symlink_to(outside / "x.txt")
    os.mkfifo(repo / "pipe")

    found = {"good.py", "with space #1 'é'.py", ":(odd)*.py", "paragraph.md"}
    assert set(app.titles("marker", repo)) == found
    assert app.source(repo).skipped == {
        "secret": 2,
        "excluded": 1,
        "link": 3,
        "special": 1,
        "odd_name": 2,
        "binary": 1,
        "huge": 1,
        "minified": 1,
    }
    assert [app.titles(name, repo) for name in ("blob", "bundle", "huge", "env", "deploy")] == [
        ["blob.dat"],
        ["bundle.js"],
        ["huge.log"],
        [],
        [],
    ]


def test_a_secret_is_in_no_stored_byte(app, home):
    repo = make_repo(home / "r", {".env": "KEY=zqxjkvbwplanted", "a.py": "zqxjkvbwcontrol"})
    app.search("key", repo)
    stored = b"".join(path.read_bytes() for path in app.data.rglob("*") if path.is_file())
    assert b"control" in stored
    assert b"planted" not in stored


def test_a_vanished_file(tmp_path):
    assert read_file(str(tmp_path / "gone")).skip == Skip.VANISHED


def test_an_unreadable_file_is_counted_and_read_once_it_can_be(cli, home):
    if os.geteuid() == 0:
        need("setpriv")
        cli.prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    folder = write(home / "f", {"a.txt": "word", "locked.txt": "word", "vault/b.txt": "word"})
    for name in ("locked.txt", "vault"):
        (folder / name).chmod(0)
    assert len(cli.json("search", "word", folder)["hits"]) == 1
    assert cli.json("repo", "status", folder)["skipped_paths"] == {
        "unreadable": ["locked.txt", "vault"]
    }
    for name in ("locked.txt", "vault"):
        (folder / name).chmod(0o700)
    assert len(cli.json("search", "word", folder)["hits"]) == 3


def test_git_s_ignore_rules(app, home):
    write(home, {".config/git/ignore": "global.txt\n"})
    names = "kept.log a.log build/a.txt build/forced.txt sub/local.txt".split()
    names += ["global.txt", "info.txt", "new.txt"]
    repo = make_repo(
        home / "r", {".gitignore": "*.log\n!kept.log\nbuild/\n", "sub/.gitignore": "local.txt"}
    )
    write(repo, {".git/info/exclude": "info.txt", **dict.fromkeys(names, "word")})
    git(repo, "add", "-f", "build/forced.txt")
    assert set(app.titles("word", repo)) == {"kept.log", "build/forced.txt", "new.txt"}


def test_settings_decide_what_is_read(app, home):
    files = ["a.py", "gen/b.py", "src/gen/c.py", "d.snap", "rows.csv", "e.sql", ".hidden/f.py"]
    folder = write(home / "f", dict.fromkeys(files, "word"))
    assert len(app.titles("word", folder)) == 6
    app.configure(
        exclude=["src/gen"],
        exclude_files=["*.SNAP"],
        file_types={".CSV": {"index": "name"}, "sql": {"index": "off"}},
    )
    assert set(app.titles("word", folder)) == {"a.py", "gen/b.py"}
    assert app.titles("rows", folder) == ["rows.csv"]
    assert app.titles("ext:sql", folder) == []


def test_a_long_document_is_cut_and_counted(app, home):
    folder = write(home / "f", {"book.md": "A paragraph of filler.\n\n" * 500 + "epilogue"})
    app.configure(max_chunks=2)
    assert app.titles("epilogue", folder) == []
    assert app.source(folder).truncated == 1
    app.configure(max_chunks=0)
    assert app.titles("epilogue", folder) == ["book.md"]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("pyproject.toml", '[project]\ndependencies = ["httpx>=1", "a-b[x]"]', ["httpx", "a-b"]),
        ("requirements.txt", "# c\nflask==3\n-r other.txt\n", ["flask"]),
        ("package.json", '{"dependencies": {"zod": "4"}}', ["zod"]),
        ("Cargo.toml", '[dependencies]\nserde = "1"', ["serde"]),
        ("go.mod", "require (\n\tx.io/a v1.0.0\n\tx.io/b v1.0.0 // indirect\n)\n", ["x.io/a"]),
        ("Gemfile", 'gem "rack", "~> 3"', ["rack"]),
        ("pom.xml", "<dependency><groupId>g</groupId>\n<artifactId>junit</artifactId>", ["junit"]),
        ("build.gradle", "  implementation 'g:a:1'", ["g:a"]),
        ("package.json", "[1]", []),
        ("Cargo.toml", "[broken", []),
    ],
)
def test_dependencies(name, text, expected):
    assert dependencies(name, text) == expected


def test_a_stray_byte_never_garbles_the_ascii(tmp_path):
    write(
        tmp_path,
        {"a.py": ("def load(): pass\n" + "x = '中文注释内容'\n" * 50).encode() + b"# \xa9 2020\n"},
    )
    assert read_file(str(tmp_path / "a.py")).text.startswith("def load(): pass\n")


@pytest.mark.parametrize("make", [write, make_repo])
def test_media_have_a_facet_and_a_digest_that_follows_the_file(app, home, make):
    media = {"a.PNG": "image", "b.mov": "video", "c.opus": "audio"}
    folder = make(home / "f", dict.fromkeys(media, b"first"))
    assert app.titles("ext:mov", folder) == ["b.mov"]
    source, storage = app.source(folder).id, app.inner._indexer.storage
    for name, medium in media.items():
        item = storage.words.snapshot.find(item_id(source, name)).item
        assert (item.kind, item.facets[1:]) == ("other", (f"kind:{medium}",))
    before = storage.ledger.row(source, "b.mov").digest
    write(folder, {"b.mov": b"later"})
    app.search("b", folder)
    assert storage.ledger.row(source, "b.mov").digest != before
