"""`pensieve` itself, `stop` and `doctor`."""

import json
import os
import socket
import threading
from argparse import Namespace

from pensieve.cli.terminal import client_for, harmless, print_json, styled, tell
from pensieve.client.launcher import find
from pensieve.core.errors import PensieveError
from pensieve.core.paths import DataFolder, chosen_port, real

_DOCTOR_SECONDS = 20
_MARKS = {"ok": "good", "warning": "warn", "error": "bad"}


def serve(arguments: Namespace) -> None:
    from pensieve.cli.browser import show

    data = DataFolder(arguments.data)

    def present(url: str, link: str, pid: int) -> None:
        if arguments.json:
            print(json.dumps({"url": url, "link": link, "pid": pid}), flush=True)
        else:
            show(link, opens=not arguments.no_open)

    if find(data):
        client = client_for(arguments)
        pid, way_in = client.status()["pid"], client.sign_in_link()
        tell(f"Pensieve is already running at {way_in['url']} (pid {pid}).")
        present(way_in["url"], way_in["link"], pid)
        return

    from pensieve.app.library import existing_folder
    from pensieve.server.daemon import run_daemon

    def announce(url: str, link: str) -> None:
        tell(f"Pensieve is running at {url}. Ctrl-C stops it; --help lists the commands.")
        threading.Thread(target=present, args=(url, link, os.getpid()), daemon=True).start()

    repos = [existing_folder(real(repo)) for repo in arguments.repos]
    run_daemon(data, chosen_port(arguments.port), repos, announce)


def stop(arguments: Namespace) -> None:
    from pensieve.cli.courier import stop_couriers

    stop_couriers(DataFolder(arguments.data))
    was_running = client_for(arguments).stop()
    if arguments.json:
        print_json({"stopped": was_running})
    else:
        print("Stopped." if was_running else "The daemon was not running.")


def doctor(arguments: Namespace) -> int:
    from dataclasses import asdict

    from pensieve.app.doctor import Finding, check_daemon, check_installation

    data = DataFolder(arguments.data)
    findings = list(check_installation(data))
    # Other commands wait as long as indexing takes, but a frozen daemon is a finding.
    socket.setdefaulttimeout(_DOCTOR_SECONDS)
    try:
        client = client_for(arguments)
        findings += check_daemon(client.status(), is_index_damaged=client.check_index()["damaged"])
    except PensieveError as error:
        findings.append(Finding("daemon", "error", str(error)))
    is_well = all(finding.level != "error" for finding in findings)
    if arguments.json:
        print_json({"ok": is_well, "findings": list(map(asdict, findings))})
    else:
        for finding in findings:
            level = styled(f"{finding.level:<8}", _MARKS[finding.level])
            print(f"{level}{finding.check:<10}{harmless(finding.detail)}")
            if finding.remedy:
                print(harmless(f"{'':<18}{finding.remedy}"))
    return 0 if is_well else 1
