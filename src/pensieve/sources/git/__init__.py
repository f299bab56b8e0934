"""Git repositories, read through the `git` program and never written to."""
