"""The models that turn text, pictures and sound into vectors. They run in child processes."""
