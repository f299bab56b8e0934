"""The `pensieve` command: arguments in, text out. Imports here are paid for on every run."""
