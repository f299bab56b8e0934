"""Imports and exports a folder of Markdown files. Only those two calls load this."""
