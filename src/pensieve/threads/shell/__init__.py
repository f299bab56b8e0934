"""What shell commands wrote, where the text is in the command itself. Nothing here runs one."""
