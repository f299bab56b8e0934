"""Keeps agents' sessions, and answers questions about them.

`lookout` notices changed files. `recorder` has them archived (`jobs`), and derives from the archive
what `store` commits: the `catalog` and the words index. `browser`, `recall` and `forgetting` serve
requests from those.
"""
