"""The methods of `pensieve.Client`, by feature."""
