"""The wiki that agents recall from: its pages, their revisions and links, and recall."""
