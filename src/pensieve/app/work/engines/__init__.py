"""The ways to have a prompt answered in the background."""
