"""The brief that starts one agent on the work of another. No model writes it."""
