"""The wiki in this server's database."""
