"""The real `pensieve serve`, in a process of its own."""

import json
import subprocess

import httpx2

from support import Cli


class TeamServer:
    """`cli` runs commands in its data folder, and `http` has the owner's token."""

    def __init__(self, home, database="", *arguments, **variables):
        home.mkdir(parents=True, exist_ok=True)
        self.cli, self.log = Cli(home), home / "serve.log"
        self.data, self._arguments = self.cli.data, arguments
        self._variables = {"PENSIEVE_SECRET_KEY": "k" * 32, **variables}
        if "://" in database:
            self._variables["PENSIEVE_SERVE_DATABASE"] = database
        self.start()

    def start(self):
        """After `kill` or `stop`, it comes back on the same port."""
        serving = Cli(self.cli.home)
        serving.environment |= self._variables
        with self.log.open("ab") as log:
            self.process = serving.start("serve", "--json", *self._arguments, stderr=log)
        line = self.process.stdout.readline()
        assert line, self.log.read_text()
        self.link = json.loads(line)["link"]
        self.port = json.loads((self.data / "daemon.json").read_text())["port"]
        self._variables["PENSIEVE_PORT"] = str(self.port)
        self.url, self.token = f"http://127.0.0.1:{self.port}", (self.data / "token").read_text()
        self.http = self.client(self.token)

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx2.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def stop(self):
        self.http.close()
        if self.process.poll() is None:
            self.process.terminate()
            try:
                self.process.communicate(timeout=30)
            except subprocess.TimeoutExpired:
                self.kill()
                raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
