"""Everything that reaches a registered tool. It is imported when the first one is used."""
