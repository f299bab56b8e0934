"""Which files and folders are never looked at."""

import fnmatch
import os
import re
from collections.abc import Iterable
from enum import StrEnum

from pensieve.sources.files.opening import is_zip, open_plain

_DATA = "json yml yaml toml ini cfg conf xml txt csv properties env".split()
SECRET_NAMES = (
    *""".env .env.* *.env .envrc .dev.vars *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore
    *.kdbx *.1pif *.1pux *.gpg *.ovpn *_rsa .*_history
    .netrc _netrc .npmrc
    .pypirc .pgpass .htpasswd .git-credentials .vault-token .dockercfg kubeconfig *.kubeconfig
    *.tfstate *.tfstate.* *.tfvars *credentials secrets .secrets *.secret *.secrets
    client_secret*.json service[-_]account*.json *emergency?kit* *recovery?codes*.txt
    *backup?codes*.txt""".split(),
    *(
        f"{name}.{ext}"
        for name in ("*credentials", "*secrets", "secret", "passwords")
        for ext in _DATA
    ),
)
_ALWAYS_EXCLUDED = frozenset(
    {".git", ".hg", ".svn", ".ssh", ".gnupg", ".aws", ".kube", ".password-store"}
)
_SSH_KEY = re.compile(r"id_(?:rsa|dsa|ecdsa|ed25519)[^.]*(?:\.pub)?", re.IGNORECASE)
_BACKUP = re.compile(r"(?<=.)(?:\.(?:bak|backup|old|orig|save|swp)|~)$", re.IGNORECASE)
# Control characters, and the surrogates that stand for bytes which are not UTF-8.
_ODD = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class Skip(StrEnum):
    """Why a file's text is not in the index."""

    SECRET = "secret"
    EXCLUDED = "excluded"
    LINK = "link"
    SPECIAL = "special"
    ODD_NAME = "odd_name"
    UNREADABLE = "unreadable"
    VANISHED = "vanished"
    BINARY = "binary"
    HUGE = "huge"
    MINIFIED = "minified"
    NAME_ONLY = "name_only"
    FAILED = "failed"
    ENCRYPTED = "encrypted"
    DAMAGED = "damaged"
    NO_TEXT = "no_text"
    WAITING = "waiting"
    """A document whose turn to be read has not come yet."""

    @property
    def keeps_name(self) -> bool:
        return self == Skip.NAME_ONLY or self in _PHRASES

    @property
    def phrase(self) -> str | None:
        """What a hit says about a file that was found by its name, when its text was wanted."""
        return _PHRASES.get(self)


_PHRASES = {
    Skip.BINARY: "not text",
    Skip.HUGE: "too large",
    Skip.MINIFIED: "minified",
    Skip.FAILED: "reading it crashed, or ran out of time or memory",
    Skip.ENCRYPTED: "encrypted",
    Skip.DAMAGED: "damaged, or in another format",
    Skip.NO_TEXT: "no text (scanned or empty)",
    Skip.WAITING: "not read yet",
}


def is_odd_name(name: str) -> bool:
    return _ODD.search(name) is not None


def is_off_limits(folder: str) -> bool:
    """Tell whether a folder is, or is in, one that is not read even when it is named."""
    return not _ALWAYS_EXCLUDED.isdisjoint(folder.lower().split(os.sep))


def _any_glob(globs: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, globs)) or "(?!)", re.IGNORECASE)


class Rules:
    """The built-in exclusions and the user's.

    A pattern with a slash is matched against the end of the whole path, others against the name.
    """

    def __init__(
        self,
        folders: Iterable[str] = (),
        files: Iterable[str] = (),
        secrets: Iterable[str] = SECRET_NAMES,
    ) -> None:
        self._secret = _any_glob(secrets)
        self._folder_names, self._folder_paths = self._compile(folders)
        self._file_names, self._file_paths = self._compile(files)

    @staticmethod
    def _compile(patterns: Iterable[str]) -> tuple[re.Pattern[str], re.Pattern[str]]:
        globs = [_slashes(os.path.expanduser(each)).rstrip("/") for each in patterns]
        paths = [each if os.path.isabs(each) else f"*/{each}" for each in globs if "/" in each]
        return _any_glob(each for each in globs if "/" not in each), _any_glob(paths)

    def skips_folder(self, name: str, path: str, *, in_repo: bool = False) -> Skip | None:
        if is_odd_name(name):
            return Skip.ODD_NAME
        # Outside a repo, hidden folders are other programs' state, and full of credentials.
        if name.startswith(".") and not in_repo:
            return Skip.EXCLUDED
        excluded = self._folder_names.match(name) or self._folder_paths.match(_slashes(path))
        return Skip.EXCLUDED if excluded or name in _ALWAYS_EXCLUDED else None

    def skips_file(self, name: str, path: str) -> Skip | None:
        if is_odd_name(name):
            return Skip.ODD_NAME
        original = _BACKUP.sub("", name)
        # Keynote shares its extension with private keys, which are never zip files.
        if name.lower().endswith(".key") and _is_zip_file(path):
            original = name[: -len(".key")]
        if self._secret.match(original) or _SSH_KEY.fullmatch(original):
            return Skip.SECRET
        excluded = self._file_names.match(name) or self._file_paths.match(_slashes(path))
        return Skip.EXCLUDED if excluded else None


def _is_zip_file(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with open_plain(path) as file:
            return is_zip(file)
    except OSError:
        return False


def _slashes(path: str) -> str:
    return path.replace(os.sep, "/")
