"""The public Python API, and how it finds or starts the daemon."""
