"""Joins evidence to git history: what covers a commit, what landed, and the gates that ask."""
