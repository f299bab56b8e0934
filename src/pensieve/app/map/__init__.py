"""Keeps the topics and the map of everything indexed, from the time that someone asks."""
