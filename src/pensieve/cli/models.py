"""`models`, and the lines about meaning in `status`."""

from __future__ import annotations

import os
from argparse import Namespace
from typing import TYPE_CHECKING

from pensieve.cli.asking import ask_secret
from pensieve.cli.terminal import client_for, harmless, print_json, sized, styled

if TYPE_CHECKING:
    from pensieve.client.calls.base import Json

STAGES = {"outlines": "source files outlined", "items": "items embedded", "media": "media files"}


def describe(meaning: Json) -> str:
    if meaning["state"] == "off":
        return "Searching by words, with no model. `pensieve sync --vectors` adds meaning."
    has_begun = meaning["serving"] != meaning["model"] or any(
        meaning[stage] and meaning[stage]["done"] for stage in STAGES
    )
    head = f"Searching by words and meaning, with {meaning['serving']}."
    lines = [
        harmless(
            head
            if meaning["serving"] and has_begun
            else "Searching by words until there are vectors."
        )
    ]
    if meaning["serving"] and meaning["model"] not in (None, meaning["serving"]):
        lines.append(harmless(f"{meaning['model']} takes over when it has caught up."))
    if download := meaning["download"]:
        lines.append(f"Downloading, {sized(download['done'])} of {sized(download['total'])}.")
    for stage, label in STAGES.items():
        if (counts := meaning[stage]) and counts["done"] < counts["total"]:
            lines.append(f"{counts['done']:,} of {counts['total']:,} {label}.")
    lines += [styled(f"Not read: {each}", "dim") for each in meaning["unread"]]
    return "\n".join(
        [*lines, *[styled(meaning["problem"] or "", "warn")] * bool(meaning["problem"])]
    )


def _report(arguments: Namespace, offers: Json) -> None:
    if arguments.json:
        print_json(offers)
        return
    for model in offers["models"]:
        facts = [model["title"], model["languages"] and f"languages: {model['languages']}"]
        if model["download_bytes"]:
            facts.append(sized(model["download_bytes"]) + " downloaded" * model["downloaded"])
        print(f"{'*' if model['chosen'] else ' '} {styled(model['name'], 'path')}", end="  ")
        print(harmless(", ".join(filter(None, facts))))
        if figures := model["measured"]:
            said = f"{figures['outlines_per_second']:g} outlines a second on two slow cores"
            if figures["ndcg"]:
                said += f", {figures['descriptions_in_top_ten']:.0%} of descriptions in the top ten"
            print(styled(f"    {said}", "dim"))
        if model["install"]:
            print(styled(f"    needs, in the clone: {model['install']}", "dim"))
    print(f"\n{describe(offers['status'])}")


def list_models(arguments: Namespace) -> None:
    _report(arguments, client_for(arguments).models())


def use(arguments: Namespace) -> None:
    key = None
    if arguments.key:
        key = ask_secret("Key")
    client = client_for(arguments)
    offers = client.use_model(_named(arguments.model), name=arguments.name, key=key)
    if arguments.json:
        print_json(offers)
        return
    chosen = next(model for model in offers["models"] if model["chosen"])
    print(harmless(f"{chosen['title']} is the search model."))
    if chosen["runtime"] == "remote":
        print("All indexed text, and your queries, will be sent to that server.")
    print("Its vectors are made in the background. `pensieve sync --vectors` waits for them.")


def remove(arguments: Namespace) -> None:
    client = client_for(arguments)
    _report(arguments, client.remove_model(_named(arguments.model), name=arguments.name))


def _named(model: str) -> str:
    return os.path.abspath(model) if os.path.isdir(model) and os.sep in model else model
