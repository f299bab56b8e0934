"""Search by meaning: what is embedded, where the vectors are kept, and how they are searched."""
