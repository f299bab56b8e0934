"""Keeps threads current, and serves them.

`stories` reads sessions, `desks` asks git, `poller` asks GitHub, and `board` decides from all
three. `keeper` is the one thread that drives them. The rest answers requests.
"""
