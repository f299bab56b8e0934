"""Exported files and bare stores, whatever is done to their bytes."""

import base64
import json
import random
import shutil

import pytest

from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.core.paths import DataFolder
from pensieve.evidence.format.records import Kind
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.exports import lines
from pensieve.evidence.verify.exports.offline import verify_file
from pensieve.evidence.verify.stored import blocks, catalog
from pensieve.evidence.verify.subjects import export, subject_of
from pensieve.evidence.verify.trust import Trust
from pensieve.evidence.witnesses import Witness

from evidence_support import Script, scripted_run
from verify_support import Forgery, faults, new_key, reseal, verify_store

KEY = new_key()
PINNED = Trust([KEY.public])


def damaged(content, chance):
    """With one bit flipped, a byte changed or added, a stretch removed, or its end cut."""
    at, changed = chance.randrange(len(content)), bytearray(content)
    match chance.randrange(5):
        case 0:
            changed[at] ^= 1 << chance.randrange(8)
        case 1:
            changed[at] ^= chance.randrange(1, 256)
        case 2:
            changed.insert(at, chance.choice(b' \n"{0=\xff'))
        case 3:
            del changed[at : at + chance.choice([1, 4, 100])]
        case _:
            del changed[at:]
    return bytes(changed)


def exported(log, file, trust=PINNED, subject="run/run-1"):
    export(Examiner(log, trust), subject_of(subject), str(file))
    return file


@pytest.fixture
def file(tmp_path):
    log = Forgery(KEY).take(scripted_run("other").submissions).rotate(new_key())
    return exported(log.take(scripted_run().submissions), tmp_path / "evidence.jsonl")


@pytest.fixture
def store(folder_sink, tmp_path):
    script = Script().start()
    script.send(folder_sink)
    script.command("pytest").edit("cart.py").send(folder_sink)
    script.end().send(folder_sink)
    return tmp_path / "sink/evidence/store"


def files_of(store):
    return sorted(each for each in store.rglob("*") if each.is_file())


@pytest.mark.parametrize("seed", range(2))
def test_any_damage_to_any_file_of_a_folder_is_caught(store, seed):
    chance = random.Random(seed)
    assert verify_store(store).intact
    for each in files_of(store):
        whole = each.read_bytes()
        for _ in range(8):
            each.write_bytes(damaged(whole, chance))
            assert not verify_store(store).intact, each.read_bytes()
        each.unlink()
        assert not verify_store(store).intact, each
        each.write_bytes(whole)
    assert verify_store(store).intact


@pytest.mark.slow
def test_no_byte_of_an_unsigned_checkpoint_is_free(store):
    block = files_of(store / "log")[-1]
    whole = block.read_bytes()
    for at in range(whole.index(b"\n") + 1):
        for bit in 1, 32:
            block.write_bytes(whole[:at] + bytes([whole[at] ^ bit]) + whole[at + 1 :])
            assert not verify_store(store).intact, (at, bit)


@pytest.mark.parametrize("content", [b"[" * 100_000, b'{"a":' * 100_000, b"\n", b"null", b"\xff"])
def test_nonsense_in_place_of_a_file_is_a_problem_and_no_crash(store, file, content):
    for each in files_of(store):
        whole = each.read_bytes()
        each.write_bytes(content)
        assert not verify_store(store).intact
        each.write_bytes(whole)
    file.write_bytes(content)
    assert faults(verify_file(str(file), PINNED)) == ["damaged-file"]


@pytest.mark.parametrize("seed", range(2))
def test_a_changed_file_fails_or_says_the_very_same(file, seed):
    """A forger would mend the last line's digest too."""
    chance, whole = random.Random(seed), file.read_bytes()
    honest = verify_file(str(file), PINNED)
    assert honest.passed
    for _ in range(30):
        file.write_bytes(damaged(whole[:-1], chance) + b"\n")
        assert faults(verify_file(str(file), PINNED)) == ["damaged-file"] or _same_json(file, whole)
        each = whole.splitlines()
        at = chance.randrange(len(each) - 1)
        each[at : at + 1] = [damaged(each[at], chance)] if chance.random() < 0.9 else []
        file.write_bytes(reseal(each))
        report = verify_file(str(file), PINNED)
        assert not report.intact or report == honest


def _same_json(file, whole):
    return [json.loads(e) for e in file.read_bytes().splitlines()] == [
        json.loads(e) for e in whole.splitlines()
    ]


def test_a_file_has_its_subject_and_nothing_else(file):
    assert b"other" not in b"".join(
        base64.b64decode(json.loads(line).get("content", "")) for line in file.open()
    )
    assert faults(verify_file(str(file), Trust())) == ["unknown-signer"]
    assert faults(verify_file(str(file), Trust([new_key().public]))) == ["wrong-key"]
    *each, end = file.read_bytes().splitlines()
    for more, words in [
        (b'{"type":"object","key":"payloads/ab/cd","content":"b2s="}', "no part of this evidence"),
        (each[-1], "twice"),
        (each[0], "no place in an export"),
        (b'{"type":"object","key":"k","content":"%b"}' % (b"A" * lines.MOST_LINE_BYTES), "Line"),
    ]:
        file.write_bytes(reseal([*each, more, end]))
        assert words in verify_file(str(file), PINNED).problems[0].message


def test_a_file_as_people_save_it(file):
    whole = file.read_bytes()
    file.write_bytes(b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n"))
    assert verify_file(str(file), PINNED).passed
    file.write_bytes(whole.decode().encode("utf-16"))
    assert "UTF-16" in verify_file(str(file), PINNED).problems[0].message


def test_a_file_proves_the_checkpoints_that_it_was_exported_with(tmp_path):
    log = Forgery(KEY).take(scripted_run("other").submissions)
    earlier = PINNED._replace(checkpoints=[Witness("earlier", log.checkpoint())])
    log.take(scripted_run().submissions)
    assert verify_file(str(exported(log, tmp_path / "with", earlier)), earlier).passed
    file = str(exported(log, tmp_path / "without"))
    with pytest.raises(InvalidRequestError, match="no proof for that checkpoint"):
        verify_file(file, earlier)
    later = [Witness("later", log.take(scripted_run("next").submissions).checkpoint())]
    with pytest.raises(InvalidRequestError, match="the file is older"):
        verify_file(file, PINNED._replace(checkpoints=later))


def test_a_failed_export_leaves_the_old_file(file):
    whole = file.read_bytes()
    with pytest.raises(NotFoundError, match="no run named"):
        exported(Forgery(KEY), file)
    assert (file.read_bytes(), [*file.parent.iterdir()]) == (whole, [file])


def test_a_long_run_is_read_in_pages_and_only_new_blocks_are_hashed(
    folder_sink, tmp_path, monkeypatch
):
    store, data, read = tmp_path / "sink/evidence/store", DataFolder(tmp_path / "auditor"), []
    script = Script().start()
    for part in range(230):
        script.add(Kind.LOG, {"part": part})
    script.end().send(folder_sink)
    scripted_run("run-2").send(folder_sink)
    monkeypatch.setattr(catalog, "WORTH_KEEPING", 100)
    advance = blocks.advance
    monkeypatch.setattr(blocks, "advance", lambda *a, **k: read.append(a) or advance(*a, **k))

    def verify(run="run-2"):
        read.clear()
        return faults(verify_store(store, run, data=data)), len(read)

    assert verify_store(store, data=data).attempts[0].records == 232
    scripted_run("run-3").send(folder_sink)
    assert verify() == ([], 1)
    first = files_of(store / "log")[0]
    whole = first.read_bytes()
    first.write_bytes(whole[:-9])
    assert "changed-block" in verify("run-1")[0]
    first.write_bytes(whole)
    [copy] = files_of(tmp_path / "auditor/index")
    copy.write_bytes(copy.read_bytes().replace(b"run:run-2", b"run:run-9"))
    assert verify() == ([], 4)
    shutil.rmtree(store / "log")
    assert verify() == (["no-log", "unknown-run"], 0)
