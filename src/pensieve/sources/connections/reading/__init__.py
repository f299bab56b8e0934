"""Follows a recipe: fits its arguments, turns the pages and shapes the rows into items."""
