"""Turns an OpenAPI document or a list of MCP tools into methods and types. Pure functions."""
