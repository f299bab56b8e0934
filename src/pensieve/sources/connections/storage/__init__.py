"""Keeps items with their history, and mirrors them as Markdown."""
