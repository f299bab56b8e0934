from contextlib import ExitStack

import pytest

from browser import Visit, chromium, served
from support import Cli, need


# Playwright holds the thread's event loop while it runs, so it must not outlive a module.
@pytest.fixture(scope="module")
def browser():
    need("chromium")
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser, cli):
    """A browser and a daemon on an empty home. Whatever the page complains of fails the test."""
    url = cli.client().sign_in_link()["url"]
    # A daemon that is started again must come back at the same address.
    cli.environment["PENSIEVE_PORT"] = url.rpartition(":")[2]
    made = Visit(browser, url)
    yield made
    made.context.close()
    assert made.complaints == []


@pytest.fixture
def page(visit, cli):
    return visit.sign_in(cli.client().sign_in_link()["link"])


@pytest.fixture(scope="module")
def _demo(browser, tmp_path_factory):
    with ExitStack() as stack:
        demo = stack.enter_context(served(Cli(tmp_path_factory.mktemp("user")), "demo"))
        made = Visit(browser, demo["url"])
        made.sign_in(demo["link"]).goto("/setup/progress")
        made.page.get_by_text("Pensieve is ready").wait_for()
        yield made
        made.context.close()


@pytest.fixture
def demo(_demo):
    """A page of the demo, which the tests of one module share."""
    _demo.complaints.clear()
    yield _demo.page
    assert _demo.complaints == []
