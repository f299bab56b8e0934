"""This replica's index of the wiki's pages and of the workspace's files and tables."""
