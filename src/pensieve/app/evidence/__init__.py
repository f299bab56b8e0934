"""The sink of evidence as both servers have it, and who its callers are."""
