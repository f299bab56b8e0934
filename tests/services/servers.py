"""The pinned servers, and how each is pointed at a fake."""

import os
import subprocess
import sys

import pytest

from pensieve.mcp_client.records import Server

from rig import programs

FOLDER = programs.FOLDER / "servers"
ATLASSIAN = "mcp-atlassian==0.23.1"
FROM_NPM = (
    "@notionhq/notion-mcp-server@2.5.2",
    "@hubspot/mcp-server@0.4.0",
    "slack-mcp-server@1.3.0",
)
_PINS = " ".join((ATLASSIAN, *FROM_NPM))
_RECEIPT = FOLDER / "installed"
_BIN = FOLDER / "npm/node_modules/.bin"


def install():
    if _is_installed():
        return
    subprocess.run([sys.executable, "-m", "venv", FOLDER / "atlassian"], check=True)
    subprocess.run([FOLDER / "atlassian/bin/pip", "install", "--quiet", ATLASSIAN], check=True)
    options = ["--save-exact", "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"]
    npm = ["npm", "--prefix", FOLDER / "npm", "install", *options, *FROM_NPM]
    subprocess.run(npm, env=os.environ | {"PATH": programs.search_path()}, check=True)
    _RECEIPT.write_text(_PINS)


def need():
    if not _is_installed():
        message = "the servers are not installed: run `PYTHONPATH=tests python -m services install`"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(message)


def _is_installed():
    return _RECEIPT.exists() and _RECEIPT.read_text() == _PINS


def atlassian(jira):
    """Its write tools are left on, as most people leave them."""
    environment = {"JIRA_URL": jira.url, "JIRA_PERSONAL_TOKEN": "made-up-token", "TOOLSETS": "all"}
    return Server(command=(str(FOLDER / "atlassian/bin/mcp-atlassian"),), environment=environment)


def notion(fake):
    environment = {"BASE_URL": fake.url, "NOTION_TOKEN": "made-up-token"}
    return Server(command=(str(_BIN / "notion-mcp-server"),), environment=environment)


def hubspot(fake):
    environment = {"BASE_URL_OVERRIDE": fake.url, "PRIVATE_APP_ACCESS_TOKEN": "made-up-token"}
    return Server(command=(str(_BIN / "mcp-hubspot"),), environment=environment)


def slack(fake):
    environment = {
        "SLACK_MCP_XOXP_TOKEN": "xoxp-made-up",
        "SLACK_MCP_PROXY": fake.url,
        "SLACK_MCP_SERVER_CA": str(fake.certificate),
    }
    command = (str(_BIN / "slack-mcp-server"), "--transport", "stdio")
    return Server(command=command, environment=environment)
