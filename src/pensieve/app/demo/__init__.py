"""A made-up home with repos, notes and agent sessions, for trying the app."""
