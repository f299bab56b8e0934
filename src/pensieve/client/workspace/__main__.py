"""Tells the TypeScript SDK where its server is, and gives it the agent's token."""

import json
import os
import sys

from pensieve.client.workspace import selection
from pensieve.client.workspace.session import credential_for, reach, refusal
from pensieve.core.errors import PensieveError


def main(synced_for: str) -> None:
    project, agent = selection.decode(synced_for)
    # Another run may have synced the SDK for its own agent since this one began.
    running, running_as = selection.decode(os.environ.get(selection.VARIABLE, synced_for))
    if running.store == project.store:
        project, agent = running, running_as
    try:
        token = credential_for(project, agent).token
        way = {"origin": reach(project, is_first=False), "token": token}
    except PensieveError as error:
        sys.exit(str(error))
    print(json.dumps(way | {"refusal": refusal(project, agent), "isPersonal": not project.server}))


if __name__ == "__main__":
    main(sys.argv[1])
