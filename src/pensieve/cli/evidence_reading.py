"""`evidence keys`."""

from argparse import Namespace

from pensieve.cli.evidence_sink import local_daemon, place_for
from pensieve.cli.terminal import print_json
from pensieve.evidence.remote.sink import RemoteSink


def keys(arguments: Namespace) -> None:
    with RemoteSink(place_for(arguments), None, local_daemon(arguments)) as sink:
        print_json(sink.describe())
