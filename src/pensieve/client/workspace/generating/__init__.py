"""Turns a server's specs into source code. Nothing here touches a file or the network.

A tool's text is a stranger's. It reaches the code only as an identifier from `names`, a string
literal, or a comment that it cannot close.
"""
