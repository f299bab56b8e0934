"""Starts the daemon at login, by each system's own means."""
