"""Types the manual's commands, in order, in the demo's home. It runs inside `rig.sandbox`."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from fake_oauth import Served

from pensieve.app.demo.maker import make_sample
from pensieve.app.demo.sample import FILE_NAME

from broker_support import kennel
from rig import programs
from support import commit, eventually, git, make_repo, write
from team_server import TeamServer
from weather_server import weather

SERVERS = re.compile(r"pensieve (demo|serve)\b")
"""They run until they are stopped, and print a link when they are ready."""
FILES = {
    "cart.py": "".join(f"line_{number} = {number}\n" for number in range(50)),
    "tax.py": "RATE = 20\nREDUCED = 5\n",
    "src/billing/refund.py": "def refresh_token():\n    return 'token refresh'\n",
    "Makefile": "test:\n\t@echo passed\nsbom.json:\n\t@echo '{}' > $@\n",
    **dict.fromkeys(["error.log", "approval.pdf", "notes.md", "reports/august.md"], "Disk full\n"),
}
FOLDERS = """code/billing code/ledger Documents/specs notes .cursor .zfunc
    .config/fish/completions .local/share/bash-completion/completions""".split()


class Reader:
    def __init__(self, home, stack):
        self.home, self._stack = home, stack
        make_sample(home)
        # Without its mark it is anyone's home. The demo itself changes no agent's files.
        (home / ".pensieve" / FILE_NAME).unlink()
        settings = json.loads((home / ".pensieve/settings.json").read_text())
        write(home, {".pensieve/settings.json": json.dumps(settings | {"pull_requests": False})})
        write(home, {f"{each}/Read me.md": "Roll back a deploy by its tag.\n" for each in FOLDERS})
        workspace = (Path(__file__).parents[2] / "docs/workspace.md").read_text()
        script = re.search(r"(?s)```ts\n(.*?)```", workspace)[1]
        self.repo = make_repo(home / "code/shop", FILES | {"report.ts": script})
        git(self.repo, "remote", "add", "origin", "https://github.com/acme/shop")
        commit(self.repo, {"more.py": "MORE = 1\n"})
        folders = [Path(sys.executable).parent, programs.BIN, programs.NODE / "bin", "/usr/bin"]
        self.environment = os.environ | {"PATH": os.pathsep.join(map(str, [*folders, "/bin"]))}
        self.environment |= {"HF_HUB_OFFLINE": "1", "AWS_EC2_METADATA_DISABLED": "true"}
        self.stand_ins = self._in_the_sample() | self._on_loopback()

    def _in_the_sample(self):
        self._ask("sync")
        self._stack.callback(self.shell, "pensieve stop")
        threads = self._ask("threads")["threads"]
        thread = next(each for each in threads if each["sessions"] and each.get("branch"))
        *_, session = (e["id"] for e in self._ask("sessions")["sessions"] if not e["parent"])
        return {
            "./run": "pensieve",
            "3fa2c1d0": thread["sessions"][0],
            "handoff cart": "handoff shop-88-discount-codes",
            "9312c4da": session,
            "session:9312c4da:2": f"session:{session}:1",
            "RUN": "first",
            "REV…": "HEAD",
            "--reason": "--by Ada --reason",
            "pensieve-20261231T090000Z": "pensieve-*",
        }

    def _on_loopback(self):
        """Each of the manual's made-up servers is a real one here."""
        team = self._stack.enter_context(TeamServer(self.home.with_name("team")))
        for name in ("root", "ada"):
            link = team.link if name == "root" else team.cli.json("account", "invite")["link"]
            joining = {"code": link.partition("#")[2], "name": name, "password": "long enough!"}
            team.http.post("/api/v1/entrance/join", json=joining).raise_for_status()
        self.environment["AGENT_TOKEN"] = team.cli.json("token", "create", "ci")["token"]
        dogs = self._stack.enter_context(Served().serve(kennel()))
        forecasts = self._stack.enter_context(Served().serve(weather().streamable_http_app()))
        return {
            "PENSIEVE_HOME=~/pensieve-team": f"PENSIEVE_HOME={team.data}",
            "https://memory.example.com": team.url,
            "https://pensieve.example.com": team.url,
            "https://dogs.example": dogs.base,
            "https://weather.example": forecasts.base,
            "https://wiki.example.com": forecasts.base,
        }

    def _ask(self, command):
        status, output = self.shell(f"pensieve {command} --json 2>/dev/null")
        assert status == 0, command
        return json.loads(output)

    def filled_in(self, text):
        names = "|".join(map(re.escape, sorted(self.stand_ins, key=len, reverse=True)))
        return re.sub(rf"(?<!\w)(?:{names})(?!\w)", lambda found: self.stand_ins[found[0]], text)

    def shell(self, script):
        """Whatever asks for a secret or a text is given the team's token."""
        log = self.home.with_name("output")
        typed = self.home.with_name("typed")
        typed.write_text(self.environment.get("AGENT_TOKEN", "") + "\n")
        environment = dict(self.environment)
        if is_server := SERVERS.search(script):
            script, environment["PENSIEVE_PORT"] = f"exec {script}", "0"
        with log.open("w") as output, typed.open() as stdin:
            process = subprocess.Popen(
                ["bash", "-e", "-o", "pipefail", "-c", script],
                cwd=self.repo,
                env=environment,
                stdin=stdin,
                stdout=output,
                stderr=output,
            )
        if is_server:
            eventually(lambda: "http://" in log.read_text() or process.poll() is not None, 300)
            process.terminate()
        status = process.wait(300)
        return 0 if is_server and status == -signal.SIGTERM else status, log.read_text()


def follow(folder, scripts):
    """Returns each one's exit status and output, and prints them for whoever must find a fault."""
    with ExitStack() as stack:
        reader = Reader(folder / "home", stack)
        outcomes = []
        for script in map(reader.filled_in, scripts):
            outcomes.append(reader.shell(script))
            print(script, *outcomes[-1], sep="\n", flush=True)
        return outcomes
