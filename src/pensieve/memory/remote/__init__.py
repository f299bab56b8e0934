"""Memory on a team's server, for a personal daemon that is pointed at one."""
