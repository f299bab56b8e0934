"""The services that Pensieve knows how to read. A new one is a file and a line here."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from pensieve.mcp_client.records import Server, Tool
from pensieve.sources.connections.reading.recipe import Recipe
from pensieve.sources.connections.recipes import (
    asana,
    github,
    granola,
    hubspot,
    jira,
    linear,
    notion,
    slack,
)

RECIPES = (
    jira.HOSTED,
    jira.LOCAL,
    github.SERVER,
    linear.HOSTED,
    asana.V2,
    asana.V1,
    slack.HOSTED,
    slack.LOCAL,
    notion.HOSTED,
    notion.LOCAL,
    hubspot.HOSTED,
    hubspot.LOCAL,
    granola.HOSTED,
)


def recipe_for(server: Server | None, tools: Sequence[Tool]) -> Recipe | None:
    """A known address counts even when its tools have changed, so that the change is reported."""
    names = {tool.name for tool in tools}
    host = urlsplit(server.url).hostname if server else None
    at_host = [recipe for recipe in RECIPES if host in recipe.hosts]
    fitting = (recipe for recipe in at_host or RECIPES if recipe.marks <= names)
    return next(fitting, at_host[0] if at_host else None)
