"""`pensieve wrap`: runs any command as it would run alone, and records what it prints."""
