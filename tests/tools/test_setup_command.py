"""What `pensieve setup` says when a choice cannot be honoured."""

from dataclasses import asdict
from types import SimpleNamespace

import pytest

from pensieve.cli import setup
from pensieve.cli.parser import parse
from pensieve.search.models import catalog


@pytest.mark.parametrize("as_json", [False, True])
@pytest.mark.parametrize(("has_extra", "status"), [(False, 1), (True, 0)])
def test_media_without_their_extra(threads, monkeypatch, capsys, as_json, has_extra, status):
    threads.configure(search_by_meaning="off")
    client = SimpleNamespace(
        setup=lambda mode, ids: asdict(threads.inner.setup.start(mode, ids)),
        status=lambda: asdict(threads.inner.status()),
        connections=lambda: {"connections": []},
    )
    monkeypatch.setattr(setup, "client_for", lambda _: client)
    monkeypatch.setattr(catalog, "find_spec", lambda _: has_extra)
    arguments = parse(["setup", "agents", "images", "audio", *["--json"] * as_json])
    assert setup.setup(arguments) == status
    assert ("pip install -e '.[media]'" in capsys.readouterr().err) is not has_extra
    assert threads.inner.settings.current().media == ["images", "audio"]
