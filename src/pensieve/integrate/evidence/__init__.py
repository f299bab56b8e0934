"""Installs the collectors of evidence into agents: for a machine, a user or a project."""
