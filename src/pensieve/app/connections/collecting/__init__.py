"""One collection from its start to its record, and what it leaves for the next."""
