"""Search over agent sessions: items that grow, and whose hits are turns.

They share the query syntax, filters and scopes with files. They have an index of their own, so
that chatter does not change how rare a word is in code, and so that it can be erased alone.
"""
