"""EmbeddingGemma 2 itself, loaded once. One test, so that no two test processes each load it."""

import numpy as np
import pytest

from pensieve.app.meaning.media import Window, embed_window, windows
from pensieve.search.models.catalog import BUILT_IN
from pensieve.search.models.host import Host

from model_files import models_folder, need_extra

KINDS = frozenset({"image", "video", "audio"})
GEMMA = "embeddinggemma-2"


@pytest.fixture
def host():
    need_extra(GEMMA, media=True)
    host = Host(
        BUILT_IN[GEMMA], models_folder(GEMMA), background=False, idle_seconds=600, media=KINDS
    )
    yield host
    host.close()


def nearest(host, queries, vectors):
    asked = host.embed(queries, tokens=64, as_query=True)
    return (asked @ np.concatenate(vectors).T).argmax(axis=1).tolist()


@pytest.mark.slow
def test_text_pictures_video_and_speech_are_found_by_meaning(host, tmp_path):
    from media_files import draw, record, silence, speak

    texts = ["wait longer after each failed attempt", "replace <|image|> in the prompt template"]
    together = host.embed(texts, tokens=64, as_query=False)
    assert nearest(host, ["retry with backoff", "chat placeholders"], [together]) == [0, 1]
    assert host.embed(texts[:1], tokens=64, as_query=False)[0] @ together[0] > 0.9999

    pictures = []
    for subject in ("house", "chart", "form"):
        draw(subject).save(path := tmp_path / f"{len(pictures)}.png")
        [window] = windows(host, path, KINDS)
        pictures.append(embed_window(host, path, window))
    assert nearest(host, ["login screen", "a cottage in the sun", "bar chart"], pictures) == [
        2,
        0,
        1,
    ]

    sound = [
        speak("Our flight to Paris leaves on Friday morning.", 30),
        silence(30),
        speak("The database migration failed because the disk was full.", 4),
    ]
    frames = [draw("circle")] * 32 + [draw("house")] * 32
    film = record(tmp_path / "talk.mp4", pictures=frames, sound=np.concatenate(sound))
    parts = windows(host, film, KINDS)
    assert [(part.kind, part.start, round(part.end)) for part in parts] == [
        ("video", 0, 32),
        ("video", 32, 64),
        ("audio", 0, 30),
        ("audio", 30, 60),
        ("audio", 60, 64),
    ]
    circle, house, flight, nothing, database = (embed_window(host, film, part) for part in parts)
    assert nothing is None
    queries = ["why did the migration fail", "when is the plane to France", "a red dot", "a house"]
    assert nearest(host, queries, [database, flight, circle, house]) == [0, 1, 2, 3]

    assert windows(host, film, {"video"}) == parts[:2]
    assert windows(host, film, {"image"}) == []
    (broken := tmp_path / "broken.mp3").write_text("not a song")
    assert windows(host, broken, KINDS) == "damaged, or not a recording"
    assert embed_window(host, broken, Window("audio", 0, 30)) is None
