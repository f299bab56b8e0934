"""Keeps the index equal to the disk.

The `indexer` thread gives each source a `tracker`. A tracker collects changed paths and, in a
round, plans `tasks` for them; child processes do the tasks, and `storage` commits the outcomes.
"""
