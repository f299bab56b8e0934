"""Takes evidence into a write-once store, logs it, and answers from an index of that log."""
