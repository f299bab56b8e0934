"""Imports and exports: CSV and Excel."""
