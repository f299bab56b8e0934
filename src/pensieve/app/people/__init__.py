"""Keeps blame current, and answers questions about people."""
