"""Takes the README's screenshots from `pensieve demo`, and draws the app's icons.

With a folder, it puts every view there instead: light and dark, wide and narrow.
"""

import sys
import tempfile
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from browser import NARROW, WIDE, Visit, chromium, served  # noqa: E402
from support import Cli  # noqa: E402
from tour import VIEWS, show  # noqa: E402

ICONS = ROOT / "src/pensieve/server/web/static/icons"
FOR_THE_README = {"threads": "light", "search": "dark", "reader-open": "light", "map": "dark"}
FOR_THE_README |= {"memory-page": "light"}


def main() -> None:
    if folder := next(iter(sys.argv[1:]), None):
        sizes = {"wide": WIDE, "narrow": NARROW}
        shots = [
            (name, theme, sizes[size], Path(folder, f"{name}-{size}-{theme}.png"))
            for size, theme, name in product(sizes, ("light", "dark"), sys.argv[2:] or VIEWS)
        ]
    else:
        shots = [
            (*each, WIDE, ROOT / f"docs/images/{each[0]}.png") for each in FOR_THE_README.items()
        ]
    with (
        tempfile.TemporaryDirectory() as home,
        served(Cli(Path(home)), "demo") as demo,
        chromium() as browser,
    ):
        visit = Visit(browser, demo["url"])
        page = visit.sign_in(demo["link"])
        show(page, "progress")
        for name, theme, size, path in shots:
            page.set_viewport_size(size)
            page.emulate_media(color_scheme=theme)
            show(page, name)
            if name.startswith("search"):
                page.keyboard.press("End")
            page.wait_for_timeout(300)
            page.screenshot(path=path)
        page = browser.new_page()
        for side in () if folder else (192, 512):
            page.set_viewport_size({"width": side, "height": side})
            page.goto((ICONS / "icon.svg").as_uri())
            page.screenshot(path=ICONS / f"icon-{side}.png", omit_background=True)
    sys.exit("\n".join(visit.complaints) or None)


main()
