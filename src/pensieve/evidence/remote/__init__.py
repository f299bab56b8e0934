"""A sink as its clients see it: where it is, how to get a token, and its two ports over HTTP."""
