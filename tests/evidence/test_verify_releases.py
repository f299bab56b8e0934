"""Commits, ranges and releases: verified, exported, and put through the last two gates."""

import json
from datetime import timedelta

import pytest

from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.evidence.forge.writing import Writer
from pensieve.evidence.format.labels import ref_label
from pensieve.evidence.format.records import payload_key
from pensieve.evidence.verify import gates, subjects
from pensieve.evidence.verify.exports.offline import verify_file
from pensieve.evidence.verify.reports import report_of
from pensieve.evidence.verify.subjects import subject_of
from pensieve.evidence.verify.trust import Trust

from evidence_support import FORGE, REPOSITORY, Script
from forge_support import Shop, codes
from verify_support import Disk, faults, reseal


class Releasing(Shop):
    def verify(self, text):
        with self.auditor() as auditor:
            found = subjects.examine(auditor.examiner, subject_of(text), auditor)
            return report_of(auditor.examiner, found)

    def export(self, text):
        file = self.root.parent / "evidence.jsonl"
        with self.auditor() as auditor:
            subjects.export(auditor.examiner, subject_of(text), str(file), auditor)
        return file

    def offline(self, text):
        return verify_file(str(self.export(text)), Trust(self.keys))

    def release(self, tag, *arguments):
        self.git("tag", "-f", tag)
        with self.auditor() as auditor:
            writer = Writer(self.sink.intake(FORGE), FORGE.identity, REPOSITORY, auditor.rules)
            return gates.release(auditor, writer, tag, *arguments)

    def deploy(self, tag, *arguments):
        with self.auditor() as auditor:
            return gates.deploy(auditor, tag, *arguments)

    def bundles(self, tag):
        with self.auditor() as auditor:
            found = list(auditor.examiner.find([ref_label(REPOSITORY, f"refs/tags/{tag}")]))
            return [(each, json.loads(auditor.examiner.payload(each))) for each in found]

    def squash_two(self):
        self.branch()
        sources = [self.agent(), self.agent()]
        before = self.on_main()
        return before, self.squash(), sources


@pytest.fixture
def shop(tmp_path, folder_sink):
    return Releasing(tmp_path / "shop", folder_sink)


def shas(report):
    return [each.sha for each in report.coverage.commits]


def test_an_uncovered_commit_is_named_here_and_in_a_file(shop):
    covered, bare = shop.agent(), shop.commit()
    for report in shop.verify("range/..main"), shop.offline("range/..main"):
        assert (report.intact, report.complete, faults(report)) == (True, False, ["no-evidence"])
        assert [each.commit for each in report.problems if each.commit] == [bare]
    for report in shop.verify(f"commit/{covered}"), shop.offline("commit/main~1"):
        assert (report.subject, report.complete, faults(report)) == (f"commit/{covered}", True, [])
    with pytest.raises(InvalidRequestError, match="has no commits"):
        shop.verify("range/main..main")


@pytest.mark.slow
def test_a_file_shows_a_squash_only_once_a_landing_vouches_for_it(shop):
    before, _, sources = shop.squash_two()
    assert faults(shop.verify("commit/main")) == []
    assert faults(shop.offline("commit/main")) == ["no-evidence"]
    shop.land(before, sources=["topic"])
    [commit] = (report := shop.offline("commit/main")).commits
    assert (faults(report), commit.relation, [*commit.sources]) == ([], "squashed-from", sources)
    assert (len(commit.evidence), commit.exact) == (2, True)


@pytest.mark.slow
def test_a_file_never_calls_the_squash_of_a_rebased_branch_exact(shop):
    shop.branch(), shop.agent(), shop.agent(), shop.on_main()
    before = shop.agent()
    shop.git("rebase", "-q", "main", "topic"), shop.squash()
    assert shop.land(before, sources=["topic"]).passes
    for report in shop.verify("commit/main"), shop.offline("commit/main"):
        assert [(each.relation, each.exact) for each in report.commits] == [
            ("squashed-from", False)
        ]


def test_a_file_cannot_drop_a_commit_and_keep_its_range(shop):
    shop.commit()
    shop.agent()
    file = shop.export("range/..main")
    lines = file.read_bytes().splitlines()
    commits = [at for at, line in enumerate(lines) if json.loads(line)["type"] == "commit"]
    del lines[commits[1]]
    file.write_bytes(reseal(lines))
    assert faults(verify_file(str(file), Trust())) == ["damaged-file"]


def test_a_rewritten_branch_is_caught(tmp_path, sink):
    shop = Releasing(tmp_path / "shop", sink)
    shop.keys, before = sink.about().keys, shop.head()
    dropped = shop.agent()
    shop.land(before)
    assert shop.verify("range/..main").intact
    shop.git("reset", "-q", "--hard", before)
    shop.agent()
    report = shop.verify("range/..main")
    assert (report.intact, faults(report)) == (False, ["rewritten-branch"])
    assert f"it was at {dropped[:12]}" in report.problems[0].message
    assert codes(shop.release("v1").coverage) == ["rewritten-branch"]


@pytest.mark.slow
def test_a_bundle_has_all_that_an_auditor_reads(shop):
    first = shop.release("v1")
    before, squashed, _ = shop.squash_two()
    shop.land(before, sources=["topic"])
    shop.break_glass(waived := shop.commit())
    second = shop.release("v2")
    assert (first.passes, second.passes, shas(second)) == (True, True, [squashed, waived])
    [(examined, bundle)] = shop.bundles("v2")
    assert examined.digest == second.bundle
    assert (bundle["previous_tag"], bundle["base"], bundle["head"]) == ("v1", before, waived)
    assert (bundle["identities"], bundle["uncovered"]) == (["agent:claude-code@build-7"], [])
    cited = [each["record"] for each in bundle["commits"][0]["evidence"]]
    assert {*bundle["statements"]} == {*cited, *bundle["commits"][1]["waivers"]}
    assert len(bundle["statements"]) == 3
    for report in shop.verify("release/v2"), shop.offline("release/v2"):
        assert (faults(report), report.release.bundle) == ([], second.bundle)
    assert shop.deploy("v2", second.bundle).passes


@pytest.mark.slow
def test_a_refusal_is_stored_and_hides_nothing_from_the_next_release(shop):
    gapped = shop.commit()
    script = Script("gapped").start(required=("session", "model-exchange"))
    script.commit(shop.change(gapped)).end().send(shop.sink)
    refused = shop.release("v1")
    [(_, bundle)] = shop.bundles("v1")
    assert (refused.passes, bundle["passed"], bundle["uncovered"]) == (False, False, [gapped])
    assert bundle["gaps"]["gapped"][0]["missing"] == "model-exchange"
    assert "refused-release" in faults(shop.offline("release/v1"))
    shop.agent()
    assert [each.sha for each in shop.release("v2").coverage.uncovered] == [gapped]
    with pytest.raises(InvalidRequestError, match="not an earlier release that passed"):
        shop.release("v2", "v1")
    shop.break_glass(gapped)
    assert codes(shop.deploy("v2").coverage)[0] == "refused-release"
    assert shop.release("v2").passes
    (earlier, _), (later, _) = shop.bundles("v2")
    assert (later.record.attempt, later.record.supersedes) == (2, earlier.digest)
    assert (shop.deploy("v2").passes, shop.deploy("v2", earlier.digest).passes) == (True, False)


def test_a_deployment_needs_a_fresh_bundle_of_that_very_commit(shop):
    shop.git("tag", "v1")
    assert codes(shop.deploy("v1").coverage) == ["unknown-release"]
    with pytest.raises(NotFoundError, match="no bundle"):
        shop.export("release/v1")
    shop.release("v1")
    assert codes(shop.deploy("v1", "").coverage) == ["unknown-release"]
    shop.later = timedelta(days=3)
    assert shop.deploy("v1").passes
    assert codes(shop.deploy("v1", None, timedelta(days=2)).coverage) == ["stale-bundle"]
    shop.later = timedelta(days=31)
    assert (
        codes(shop.deploy("v1").coverage) == faults(shop.verify("release/v1")) == ["stale-bundle"]
    )
    shop.later = timedelta()
    shop.agent()
    assert codes(shop.release("v1").coverage) == ["moved-tag"]
    assert "moved-tag" in codes(shop.deploy("v1").coverage)


@pytest.mark.slow
def test_a_deployment_sees_what_happened_after_the_release(shop, tmp_path):
    sha = shop.agent()
    assert shop.release("v1").passes
    shop.record(sha)
    assert [codes(each) for each in shop.deploy("v1").coverage.uncovered] == [["conflict"]]
    disk = Disk(tmp_path / "sink/evidence/store")
    [(examined, _)] = shop.bundles("v1")
    disk.replace(payload_key(examined.storage.payload.digest), b"{}")
    assert codes(shop.deploy("v1").coverage) == ["changed-payload", "bad-bundle"]


@pytest.mark.slow
def test_a_release_on_a_bucket_conforms_until_its_evidence_is_hidden(
    tmp_path, locked_sink, bucket, minio
):
    shop = Releasing(tmp_path / "shop", locked_sink)
    shop.floor = ""
    assert codes(shop.release("v1").coverage) == ["unknown-signer"]
    shop.keys = locked_sink.about().keys
    assert shop.release("v1").passes
    assert (shop.verify("release/v1").passed, shop.offline("release/v1").passed) == (True, True)
    shop.later = timedelta(days=100)
    assert "expired-lock" in codes(shop.deploy("v1").coverage.uncovered[0])
    shop.later, disk = timedelta(), Disk(bucket, minio)
    for key in disk.keys("payloads/"):
        minio.client.delete_object(**disk.where(key))
    assert codes(shop.deploy("v1").coverage.uncovered[0]) == ["delete-marker"] * 2
