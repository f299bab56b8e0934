"""The sink's routes. They are built at the first request, so a server starts without them."""
