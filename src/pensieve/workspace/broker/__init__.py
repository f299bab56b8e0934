"""Registered tools, who may call them, and the calls themselves."""
