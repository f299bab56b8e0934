"""An MCP server, made with the SDK. Run as a program, it speaks on stdio."""

import json
import os
import sys

from mcp.server import MCPServer
from mcp.server.mcpserver import Image
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

MAP = b"\x89PNG\r\n\x1a\n\x00\xff"
WEATHER_COMMAND = [sys.executable, __file__]


def weather():

    server = MCPServer("weather", instructions="Forecasts, by city.", log_level="CRITICAL")
    calls = []

    class Forecast(BaseModel):
        city: str
        celsius: float

    @server.tool()
    def get_forecast(city: str, days: int = 1) -> Forecast:
        """Tomorrow's temperature."""
        if city == "Atlantis":
            raise ToolError("That city has sunk.")
        return Forecast(city=city, celsius=11.5)

    @server.tool(structured_output=False)
    def get_map():
        return ["A map", Image(data=MAP, format="png")]

    @server.tool(structured_output=False)
    def introspect():
        calls.append(None)
        return json.dumps({"calls": len(calls), "pid": os.getpid(), "variables": dict(os.environ)})

    return server


if __name__ == "__main__":
    weather().run()
