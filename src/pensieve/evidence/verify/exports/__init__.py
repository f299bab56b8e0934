"""One file that holds all that a verification reads, for an auditor who has nothing else."""
