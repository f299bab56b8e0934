import argparse
import json
from pathlib import Path

import rig
from rig import programs
from rig.play import play
from rig.record import record

parser = argparse.ArgumentParser(
    "rig", description=rig.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
)
commands = parser.add_subparsers(dest="command", required=True)
commands.add_parser("install")
playing = commands.add_parser("play")
playing.add_argument("client", choices=programs.CLIENTS)
playing.add_argument("folder", type=Path)
commands.add_parser("record").add_argument("clients", nargs="*")
arguments = parser.parse_args()

match arguments.command:
    case "install":
        programs.install()
    case "play":
        print(json.dumps(play(arguments.client, arguments.folder), indent=1, ensure_ascii=False))
    case "record":
        for name in arguments.clients or programs.CLIENTS:
            record(name)
