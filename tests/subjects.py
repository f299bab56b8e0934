"""Texts on known subjects, and the Map's points as its page reads them."""

import json
import random
import struct

SUBJECTS = {
    "billing": "invoice refund charge ledger payment currency receipt discount customer balance",
    "garden": "tomato compost seedling trellis harvest watering mulch pruning orchard greenhouse",
    "sailing": "rudder mainsail harbour anchor regatta mooring spinnaker keel tacking compass",
    "music": "chord melody rhythm cadence octave tempo harmony violin sonata arpeggio",
}
_FILLER = "today morning people little around thing maybe better later small".split()


def text_on(subject, seed):
    chance = random.Random(f"{subject} {seed}")
    words = chance.choices(SUBJECTS[subject].split(), k=25) + chance.choices(_FILLER, k=10)
    return " ".join(chance.sample(words, len(words))) + "\n"


def notes_on(*subjects, each=5):
    return {f"{name}/{n}.md": text_on(name, n) for name in subjects for n in range(each)}


def unpacked(content):
    """Return the head, and a record for each point under its path."""
    length = int.from_bytes(content[:4], "little")
    head = json.loads(content[4 : 4 + length])
    count = len(head["paths"])
    places = struct.unpack_from(f"<{3 * count}f", content, 4 + length)
    numbers = [each for (each,) in struct.iter_unpack("<I", content[4 + length + 12 * count :])]
    sources = [each["id"] for each in head["sources"] for _ in range(each["count"])]
    return head, {
        path: {
            "source": sources[at],
            "place": places[3 * at : 3 * at + 3],
            "time": numbers[at],
            "kind": head["kinds"][numbers[count + at]],
            "topic": head["topic_ids"][numbers[2 * count + at]],
            "author": head["authors"] and head["authors"][numbers[3 * count + at]],
        }
        for at, path in enumerate(head["paths"])
    }
