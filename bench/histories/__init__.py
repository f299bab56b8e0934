"""Generates a repo's history from real code, with the sessions behind it and the truth about both.

Nothing here imports Pensieve. Each line carries its author from the moment that it is typed, so
the truth never rests on matching text.
"""
