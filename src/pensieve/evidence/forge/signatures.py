"""Which commits a listed person signed. OpenSSH and GnuPG check, with the policy's keys alone."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from pensieve.core.programs import run
from pensieve.evidence.forge.policy import Human, PolicyError
from pensieve.evidence.forge.workbench import Commit

_SECONDS = 30
_LAST_MOMENT = 253_402_300_799


def signers_of(commits: Sequence[Commit], human: Human) -> dict[str, str]:
    """The name of the rule that each well-signed commit meets."""
    by_ssh = [each for each in commits if each.signature.startswith(b"-----BEGIN SSH SIGNATURE")]
    by_pgp = [each for each in commits if each.signature.startswith(b"-----BEGIN PGP SIGNATURE")]
    found: list[tuple[Commit, str | None]] = []
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(os.cpu_count()) as pool:
        folder = Path(name)
        for each in (*by_ssh, *by_pgp):
            (folder / each.sha).write_bytes(each.signature)
        if by_ssh and (signers := "\n".join(human.allowed_signers)):
            (folder / "signers").write_bytes(f"{signers}\n".encode())
            check = partial(_by_ssh, folder, is_dated="valid-" in signers)
            found += zip(by_ssh, pool.map(check, by_ssh), strict=True)
        if by_pgp and human.openpgp_keys:
            for key in human.openpgp_keys:
                if b"[GNUPG:] IMPORT_OK" not in _gpg(folder, "--import", stdin=key.encode()):
                    raise PolicyError("One of human.openpgp_keys is not an armored public key.")
            found += zip(by_pgp, pool.map(partial(_by_pgp, folder), by_pgp), strict=True)
    return {commit.sha: rule for commit, rule in found if rule}


def _by_ssh(folder: Path, commit: Commit, *, is_dated: bool) -> str | None:
    """The key must be listed for the committer's address."""
    asked = ["ssh-keygen", "-Y", "verify", "-n", "git", "-f", str(folder / "signers")]
    asked += ["-I", commit.committer.replace("\0", ""), "-s", str(folder / commit.sha)]
    if is_dated:
        moment = datetime.fromtimestamp(min(commit.committed, _LAST_MOMENT), UTC)
        asked.append(f"-Overify-time={moment:%Y%m%d%H%M%S}")
    is_good = _run(asked, commit.signed).returncode == 0
    return f"ssh-signature:{commit.committer}" if is_good else None


def _by_pgp(folder: Path, commit: Commit) -> str | None:
    status = _gpg(folder, "--verify", str(folder / commit.sha), "-", stdin=commit.signed)
    rows = [line.split()[1:] for line in status.decode(errors="replace").split("\n")]
    said = [row for row in rows if row and row[0].endswith("SIG") and row[0] != "NEWSIG"]
    # An expired or revoked key gives another word in place of the first.
    if [row[0] for row in said] != ["GOODSIG", "VALIDSIG"]:
        return None
    return f"openpgp-signature:{said[1][-1]}"


def _gpg(folder: Path, *arguments: str, stdin: bytes) -> bytes:
    asked = ["gpg", "--homedir", str(folder), "--batch", "--no-options", "--no-autostart"]
    asked += ["--no-auto-key-retrieve", "--trust-model", "always", "--status-fd", "1"]
    return _run([*asked, *arguments], stdin).stdout


def _run(command: list[str], stdin: bytes) -> subprocess.CompletedProcess[bytes]:
    try:
        return run(command, os.environ | {"LC_ALL": "C", "TZ": "UTC"}, _SECONDS, stdin)
    except FileNotFoundError:
        message = f"The policy lists signing keys, and {command[0]} is not installed to check them."
        raise PolicyError(message) from None
    except subprocess.TimeoutExpired:
        raise PolicyError(f"{command[0]} took over {_SECONDS} s on one signature.") from None
