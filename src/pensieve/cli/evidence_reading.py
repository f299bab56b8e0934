"""`evidence keys`."""

from argparse import Namespace

from pensieve.cli.evidence_sink import public_calls
from pensieve.cli.terminal import harmless, print_json, tell


def keys(arguments: Namespace) -> None:
    sink = public_calls(arguments).evidence_sink()
    if arguments.json:
        print_json(sink)
        return
    # Only keys and comments are on stdout, so that it can be saved and given to --key.
    for each in sink["keys"]:
        print(harmless(f"{each['key']}  # {'current' if each['is_current'] else 'earlier'}"))
    if not sink["keys"]:
        tell("This sink keeps evidence in a folder. It signs nothing, and is not conforming.")
