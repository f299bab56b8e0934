"""`install` installs the servers. `jira` serves a fake Jira, to try Pensieve against by hand."""

import shlex
import sys
import threading

from services import servers
from services.jira import Jira

if sys.argv[1:] == ["install"]:
    servers.install()
elif sys.argv[1:] == ["jira"]:
    with Jira() as jira:
        jira.add("SHOP-7", "Free shipping over 50", description="Charge nothing from 50 up.")
        jira.add("SHOP-9", "Retry declined cards", status="In Progress")
        server = servers.atlassian(jira)
        variables = [f"{name}={value}" for name, value in server.environment.items()]
        print("pensieve connections add jira -- env", shlex.join([*variables, *server.command]))
        print(f"""curl -X PUT {jira.url}/fake/SHOP-7 -d '{{"status": "Done"}}'""", flush=True)
        threading.Event().wait()
else:
    raise SystemExit(__doc__)
