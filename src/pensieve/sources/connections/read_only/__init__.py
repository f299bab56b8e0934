"""What keeps a collection from ever writing."""
