"""`pensieve serve`, and what it has that a personal daemon does not need."""
