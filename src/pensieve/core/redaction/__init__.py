"""Masks secrets, and text that the user asked to forget, before anything is stored."""
