"""Checks evidence from its bytes and a public key, and believes nothing else."""
