"""Generates realistic home folders from a seed: git repos, and five agents' sessions in them."""

from homes.home import MIX, generate
from homes.steps import SessionFacts

__all__ = ["MIX", "SessionFacts", "generate"]
