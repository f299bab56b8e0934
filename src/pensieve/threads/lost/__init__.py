"""Edits that are in no commit, stash or working tree, and the patches that bring them back."""
