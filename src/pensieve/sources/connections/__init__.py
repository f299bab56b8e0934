"""Records from trackers and other services."""
