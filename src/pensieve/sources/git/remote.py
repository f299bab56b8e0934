"""The only question that is put to another machine through git."""

import re
import tempfile

from pensieve.sources.git.command import BRIEF_SECONDS, git

_CREDENTIALS = re.compile(r"^((?!ssh:)\w+://)[^/]*@", re.IGNORECASE)


def without_credentials(url: str) -> str:
    return _CREDENTIALS.sub(r"\1", url)


def origin_of(root: str) -> str:
    return git(root, "config", "--get", "remote.origin.url").strip()


def tags_at(url: str) -> list[str]:
    # In an empty folder, no repo's config has a say in how the connection is made.
    with tempfile.TemporaryDirectory() as folder:
        asked = ("ls-remote", "--tags", "--refs", "--", url)
        listed = git(folder, *asked, seconds=BRIEF_SECONDS, protocols="https:ssh:file")
    return [line.partition("\trefs/tags/")[2] for line in listed.splitlines()]
