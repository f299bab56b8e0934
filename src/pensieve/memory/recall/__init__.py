"""Recall: the passages of the wiki that answer a question, within a budget of tokens."""
