"""The workspace's files: versions in the database, and their bytes in a store."""
