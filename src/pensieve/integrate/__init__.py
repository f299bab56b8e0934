"""What Pensieve adds to agents: its server, instructions, skills, hooks and plugin."""
