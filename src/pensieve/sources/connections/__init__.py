"""Records from trackers and other services.

`recipes/` says what to ask each service, and `reading/` asks it, through the gate in `read_only/`.
The `items` that come of it are kept by `storage/`.
"""
