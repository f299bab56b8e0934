"""What the daemon says to an agent's hooks."""
