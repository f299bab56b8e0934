"""`pensieve files`: copies files between the disk and the workspace."""
