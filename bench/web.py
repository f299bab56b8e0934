"""Measures the web app in Chromium with 2,000 threads and a session of 10,000 turns.

The peer is agentsview's app, on the same sessions in the same browser.
"""

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from contenders import Agentsview, Pensieve
from namespace import leave_the_network
from playwright.sync_api import Browser, Page
from threads import make_home

from browser import WIDE, chromium
from chat import Chat

_SESSIONS, _TURNS, _LOADS, _BETWEEN_KEYS_MS = 2250, 10_000, 7, 120
_LONG_SESSION = "00000000-0000-4000-8000-000000010000"
_QUERIES = ("task -worktree 12", "timing out under load", '"drops rows" billing')
_EVERY_THREAD = "/threads?state=all&days=all"

# A task that is queued in a frame's callback runs once that frame has been painted.
_PROBES = """
const painted = (then) => requestAnimationFrame(() => setTimeout(() => then(performance.now())));
window.keyTimes = [];
addEventListener("keydown", (key) => painted((at) => keyTimes.push(at - key.timeStamp)), true);
window.shown = new Promise((resolve) => {
    const look = () => document.querySelector("%s") ? painted(resolve) : setTimeout(look, 5);
    look();
});
"""
_SCROLL = """async ([selector, step]) => {
    const [element, gaps] = [document.querySelector(selector), []];
    for (let last = await new Promise(requestAnimationFrame); gaps.length < 300; ) {
        element.scrollTop += step;
        const now = await new Promise(requestAnimationFrame);
        gaps.push(now - last);
        last = now;
    }
    return gaps;
}"""


def add_long_session(home: Path) -> None:
    chat = Chat(home, id=_LONG_SESSION)
    for number in range(_TURNS):
        chat.user(f"Why does step {number} fail?").run(f"pytest -k {number}", "F.\n" * 30)
        points = "".join(f"- `check_{each}` was **wrong**\n" for each in range(number % 7))
        chat.reply(f"Step {number} is mended.\n\n{points}\n```python\nassert x == {number}\n```")
    chat.save()


def report(name: str, times: list[float]) -> None:
    late = statistics.quantiles(times, n=20, method="inclusive")[-1]
    print(
        f"{name}: median {statistics.median(times):.0f} ms, 95% {late:.0f}, most {max(times):.0f}"
    )


class Timer:
    """Loads an address in a new profile each time, and is left with the last page."""

    def __init__(self, browser: Browser, name: str, url: str, link: str | None = None) -> None:
        self._browser, self._name, self._url, self._stored = browser, name, url, None
        self.page: Page = browser.new_page()
        if link:
            self.page.goto(link)
            self.page.wait_for_url("**/threads")
            self._stored = self.page.context.storage_state()

    def load(self, what: str, address: str, selector: str) -> None:
        times = []
        for _ in range(_LOADS):
            self.page.context.close()
            self.page = self._browser.new_page(viewport=WIDE, storage_state=self._stored)
            self.page.add_init_script(_PROBES % selector)
            self.page.wait_for_timeout(1000)
            self.page.goto(self._url + address, wait_until="commit")
            times.append(self.page.evaluate("shown"))
        report(f"{self._name}, {what}", times)
        self.page.wait_for_timeout(2000)

    def type(self, what: str, opening_key: str) -> None:
        self.page.keyboard.press(opening_key)
        self.page.wait_for_timeout(500)
        self.page.evaluate("keyTimes.length = 0")
        for query in _QUERIES:
            self.page.keyboard.type(query, delay=_BETWEEN_KEYS_MS)
            self.page.keyboard.press("Control+a")
            self.page.keyboard.press("Backspace", delay=_BETWEEN_KEYS_MS)
        report(f"{self._name}, from a key to its paint in {what}", self.page.evaluate("keyTimes"))
        self.page.keyboard.press("Escape")

    def scroll(self, what: str, selector: str, step: int = 50) -> None:
        gaps = self.page.evaluate(_SCROLL, [selector, step])
        report(f"{self._name}, between frames while scrolling {what}", gaps)


def measure_ours(browser: Browser, tool: Pensieve) -> None:
    print(tool.get("threads", state="all", limit=1)["total"], "threads")
    link = tool.sign_in_link()
    timer = Timer(browser, tool.name, tool.url, link)
    timer.load("first view", _EVERY_THREAD, "article")
    timer.type("the page's search", "/")
    timer.type("search", "Control+k")
    timer.scroll("threads", ".scroller")
    timer.load("the long session", f"/sessions/{_LONG_SESSION}", "article")
    timer.scroll("the long session", ".scroller")
    timer.page.context.close()


def measure_peer(browser: Browser, tool: Agentsview) -> None:
    timer = Timer(browser, tool.name, tool.url)
    timer.load("first view", "/", ".session-item")
    timer.type("search", "Control+k")
    timer.load("the long session", f"/sessions/{_LONG_SESSION}", ".virtual-row .message")
    timer.scroll("the long session", ".message-list-scroll")
    timer.page.context.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agentsview", type=Path, help="its program")
    parser.add_argument("--keep", type=Path, help="a folder for the home, to be used again")
    arguments = parser.parse_args()
    leave_the_network()
    with tempfile.TemporaryDirectory(prefix="pensieve-bench-") as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        os.environ["HOME"] = str(home := folder / "home")
        if not home.exists():
            make_home(home, _SESSIONS)
            add_long_session(home)
        runs = [(Pensieve(home, folder / "ours"), measure_ours)]
        if arguments.agentsview:
            runs.append((Agentsview(arguments.agentsview, home, folder / "peer"), measure_peer))
        for tool, measure in runs:
            try:
                tool.first_sync()
                with chromium() as browser:
                    measure(browser, tool)
            finally:
                tool.stop()


if __name__ == "__main__":
    main()
