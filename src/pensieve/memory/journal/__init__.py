"""The journal: one page a day, with an entry for each part of a session.

Pi's extension, in `integrate/content/pi`, reads and writes the same form. A test compares them.
"""
