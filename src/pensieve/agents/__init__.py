"""What Pensieve knows of each coding agent, apart from its transcript format."""
