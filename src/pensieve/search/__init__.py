"""Finds items by their words.

This layer knows items and nothing of where they came from. `documents` turns an item into index
entries, `index` stores them, and `engine` answers a `query` within a `scope`: `filters` say what
may match, `candidates` collects it, and `signals` and `ranking` put it in order.
"""
