"""Marks a recalled passage when the code that it cites has changed since it was written."""
