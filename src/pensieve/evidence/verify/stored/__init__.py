"""Reads a log from the store itself, with no server and no database of the sink's."""
