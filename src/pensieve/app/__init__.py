"""Builds the features from the layers below, and does the work that spans them."""
