"""Debian's Chromium, driven by Playwright, in front of the real command."""

import json
import shutil
import subprocess
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

WIDE, NARROW = {"width": 1280, "height": 820}, {"width": 375, "height": 740}
_PATIENCE_MS = 30_000
_QUIET = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-quic", "--no-first-run"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def launching():
    return {"executable_path": shutil.which("chromium"), "args": _QUIET}


@contextmanager
def chromium():
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(**launching())


@contextmanager
def served(cli, *arguments):
    """Run `pensieve` or `pensieve demo`, and give the JSON that it prints when it is ready."""
    process = cli.start(*arguments, "--no-open", "--json", stderr=subprocess.DEVNULL)
    with process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            process.terminate()


class Visit:
    """A browser profile with one tab. It notes all that a sound page never does."""

    def __init__(self, browser, url, **options):
        self.url, self.complaints = url, []
        permissions = ["clipboard-read", "clipboard-write"]
        defaults = {"viewport": WIDE, "locale": "en-GB", "permissions": permissions}
        self.context = browser.new_context(base_url=url, **defaults | options)
        self.context.set_default_timeout(_PATIENCE_MS)
        self.context.on("console", self._said)
        self.context.on("weberror", lambda each: self.complaints.append(each.error.stack))
        self.context.on("request", self._asked)
        self.context.on("dialog", lambda each: (self.complaints.append("alert"), each.dismiss()))
        self.page = self.context.new_page()

    def sign_in(self, link):
        self.page.goto(link)
        self.page.wait_for_url(lambda url: url.endswith(("/threads", "/setup", "/memory")))
        return self.page

    def _said(self, message):
        # With no GPU, Chromium itself reads back each frame of the Map, and remarks on it.
        if message.type in ("error", "warning") and "GPU stall" not in message.text:
            self.complaints.append(message.text)

    def _asked(self, request):
        if not request.url.removeprefix("blob:").startswith(self.url):
            self.complaints.append(f"It asked for {request.url}")

    def excuse(self, *words):
        """The browser logs every refused request, including those that a test caused."""
        self.complaints = [each for each in self.complaints if not any(w in each for w in words)]


def faults(page):
    """Return axe's serious findings, and any sideways scrolling."""
    expect(page.locator(".loading")).to_have_count(0)
    rules = {"resultTypes": ["violations"], "iframes": False, "preload": False}
    found = [
        f"{each['id']}: {node['html'][:150]} {node['failureSummary']}"
        for each in Axe().run(page, options=rules).response["violations"]
        if each["impact"] in ("serious", "critical")
        for node in each["nodes"]
    ]
    return found + page.evaluate(
        """[...document.querySelectorAll("html, main, .scroller, dialog, .dialog-body")]
            .filter((each) => each.scrollWidth > each.clientWidth + 1)
            .map((each) => `${each.tagName}.${each.className} is too wide`)"""
    )


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")
