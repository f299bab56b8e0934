"""All durable data in one file, and back."""
