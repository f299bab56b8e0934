"""What agents act through: the broker of tools, tables and files."""
