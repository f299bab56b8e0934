import pytest

from pensieve.core.errors import SettingsError
from pensieve.evidence.collect.profile import Profile, load_profile
from pensieve.evidence.collect.profile_file import CLASSES
from pensieve.evidence.format.canonical import canonical, digest_of
from pensieve.evidence.format.records import COLLECTED_KINDS

from support import ROOT

EXAMPLE = ROOT / "examples/evidence/collect/capture.toml"


@pytest.fixture
def load(tmp_path):
    def load(content):
        file = tmp_path / "capture.toml"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_profile(str(file))

    return load


def test_the_digest_is_of_the_meaning_however_the_file_was_saved(load):
    text = EXAMPLE.read_text()
    profile = load(text)
    assert profile.digest == digest_of(canonical(profile.described()))
    for saved in (text.encode("utf-8-sig"), text.encode("utf-16"), text.replace("\n", "\r\n")):
        assert load(saved).digest == profile.digest
    assert load(f"# Reviewed.\n{text}").digest == profile.digest
    assert load(text.replace("{8}", "{9}")).digest != profile.digest
    assert load("").digest == Profile().digest
    assert "CUST" not in str(profile.described())


def test_every_class_that_a_collector_writes_can_be_required():
    assert {*CLASSES, "capture-failure"} == COLLECTED_KINDS


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("[privacy]\nmost_days = 30", "for 365 days, but `privacy.most_days` allows 30"),
        ("[privacy]\nregions = ['eu']\n[primary]\nregion = 'us'", "primary sink must have a `re"),
        ("[privacy]\nregions = ['eu']\n[primary]\nregion = 'eu'", "emergency sink must have a"),
        ("required = ['image']\n[prohibited]\nclasses = ['image']", "cannot be prohibited"),
        ("[retention]\nrecord_days = 9\npayload_days = 10", "longer than the records"),
        ("primary.url = 'https://a.test'\nemergency.url = 'https://A.test/'", "independent"),
        ("emergency.url = 'https://b.test'", "`token_file` of its own"),
        ("primary.url = 'https://me:hunter2@a.test'", "no password"),
        ("primary = {url = 'https://a.test', folder = 'x'}", "not both"),
        ("identity = 'person:ada'", "never a person's"),
        ("requires = []", "`requires` is not known"),
        ("required = ['tool_call']", "`tool_call` is not a class"),
        ("retention.record_days = true", "must be a whole number"),
        ("retention = 5", "must be a table"),
        ("redact.id = '(?<=a)b'", "not one that RE2 accepts"),
        ("redact.id = 'a*'", "matches empty text"),
        ("required = [", "Invalid value"),
    ],
)
def test_a_profile_that_cannot_be_kept_does_not_load(load, text, reason):
    with pytest.raises(SettingsError, match=r"capture\.toml cannot be used") as caught:
        load(text)
    assert reason in str(caught.value)
    assert "hunter2" not in str(caught.value)


def test_a_profile_that_is_missing_is_not_replaced_by_the_default(tmp_path):
    with pytest.raises(SettingsError, match="No such file"):
        load_profile(str(tmp_path / "gone.toml"))
