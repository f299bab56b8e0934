import os
import struct
import zlib

import numpy as np
import pytest

from model_files import need_extra

need_extra("embeddinggemma-2", media=True)

import av  # noqa: E402
from PIL import Image  # noqa: E402

from pensieve.sources.files import media  # noqa: E402

from media_files import record, silence, tone  # noqa: E402

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)


def plain(colour, size=(64, 48)):
    return Image.new("RGB", size, colour)


def saved(picture, path, **options):
    picture.save(path, **options)
    return str(path)


def colour_of(pixels):
    return tuple(255 * (pixels.reshape(-1, 3).mean(axis=0) > 127))


def pitch_of(samples):
    return round(np.abs(np.fft.rfft(samples)).argmax() * media.SAMPLE_RATE / len(samples))


@pytest.mark.parametrize("extension", "png jpg gif webp bmp tiff heic".split())
def test_each_picture_format_is_read_and_shrunk(tmp_path, extension):
    pixels = media.read_picture(saved(plain(RED, (2048, 512)), tmp_path / f"a.{extension}"))
    assert (pixels.shape, colour_of(pixels)) == ((256, 1024, 3), RED)


@pytest.mark.parametrize("extension", ["jpg", "heic"])
def test_a_photo_is_turned_upright(tmp_path, extension):
    picture, exif = plain(RED), Image.Exif()
    picture.paste(BLUE, (32, 0, 64, 48))
    exif[0x0112] = 6
    pixels = media.read_picture(saved(picture, tmp_path / f"a.{extension}", exif=exif.tobytes()))
    assert pixels.shape == (64, 48, 3)
    assert (colour_of(pixels[:30]), colour_of(pixels[34:])) == (RED, BLUE)


@pytest.mark.parametrize(("ink", "ground"), [("black", 255), ("white", 0)])
@pytest.mark.parametrize("extension", ["png", "gif"])
def test_a_transparent_logo_stays_visible(tmp_path, ink, ground, extension):
    picture = Image.new("RGBA", (40, 40))
    picture.paste(ink, (10, 10, 30, 30))
    pixels = media.read_picture(saved(picture, tmp_path / f"a.{extension}"))
    assert (pixels[0, 0, 0], pixels[20, 20, 0]) == (ground, 255 - ground)


def test_sixteen_bits_keep_their_shades(tmp_path):
    picture = Image.fromarray(np.array([[1000, 30000, 60000]], np.uint16))
    assert media.read_picture(saved(picture, tmp_path / "a.png"))[0, :, 0].tolist() == [4, 127, 255]


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_a_picture_of_too_many_pixels_is_not_decoded(tmp_path, side):
    path = tmp_path / "a.png"
    plain(RED).save(path)
    content = bytearray(path.read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content)
    with pytest.raises(media.UnreadableError, match="megapixels"):
        media.read_picture(str(path))


def test_postscript_is_not_a_picture(tmp_path):
    with pytest.raises(media.UnreadableError, match="not a picture"):
        media.read_picture(saved(plain(RED), tmp_path / "a.png", format="EPS"))


@pytest.mark.parametrize("read", [media.read_picture, media.read_lengths])
def test_what_is_not_media_gives_a_reason(tmp_path, read):
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_text("version https://git-lfs.github.com/spec/v1\n")
    os.mkfifo(tmp_path / "pipe")
    reasons = {"empty": "damaged", "text": "damaged", "pipe": "regular", "gone": "no such file"}
    for name, reason in reasons.items():
        with pytest.raises(media.UnreadableError, match=reason):
            read(str(tmp_path / name))


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.wav", "pcm_s16le"),
        ("a.m4a", "aac"),
        ("a.aac", "aac"),
        ("a.mp3", "mp3"),
        ("a.flac", "flac"),
        ("a.opus", "libopus"),
        ("a.mkv", "aac"),
    ],
)
def test_each_window_has_its_own_sound(tmp_path, name, codec):
    sound = np.concatenate([tone(300, 2), silence(5), tone(700, 2)])
    path = record(tmp_path / name, sound=sound, audio=codec)
    assert media.read_lengths(path).video == 0
    assert media.read_sound(path, 3, 6) is None
    assert pitch_of(media.read_sound(path, 0, 3)) == 300
    last = media.read_sound(path, 6, 9)
    assert (len(last), pitch_of(last)) == (3 * media.SAMPLE_RATE, 700)
    assert np.argmax(np.abs(last) > 0.2) / media.SAMPLE_RATE == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", None),
        ("a.avi", "mpeg4", None),
        ("a.webm", "libvpx", None),
        ("from-a-browser.webm", "libvpx", {"live": "1"}),
    ],
)
def test_each_window_has_its_own_frames_and_none_twice(tmp_path, name, codec, options):
    pictures = [plain(RED)] * 32 + [plain(GREEN)] * 16 + [plain(BLUE)] * 16
    path = record(tmp_path / name, pictures=pictures, video=codec, options=options)
    assert media.read_lengths(path) == (pytest.approx(64, abs=1), 0)
    assert list(map(colour_of, media.read_frames(path, 0, 32))) == [RED]
    assert list(map(colour_of, media.read_frames(path, 32, 64))) == [GREEN, BLUE]


def test_a_phone_video_is_turned_upright(tmp_path):
    picture = plain(RED)
    picture.paste(BLUE, (32, 0, 64, 48))
    [frame] = media.read_frames(record(tmp_path / "a.mp4", pictures=[picture] * 2, turn=-90), 0, 2)
    assert (colour_of(frame[:30]), colour_of(frame[34:])) == (RED, BLUE)


def test_a_recording_that_was_cut_off_is_read_as_far_as_it_goes(tmp_path):
    path = record(tmp_path / "a.mkv", sound=tone(300, 20))
    os.truncate(path, os.path.getsize(path) // 2)
    assert pitch_of(media.read_sound(path, 0, 5)) == 300
    assert media.read_sound(path, 15, 20) is None


def test_playlists_are_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record(tmp_path / "other.mp3", sound=tone(300, 1), audio="mp3")
    lists = {
        "a.mp4": "ffconcat version 1.0\nfile other.mp3\n",
        "b.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.mp3\n#EXT-X-ENDLIST\n",
    }
    for name, content in lists.items():
        (tmp_path / name).write_text(content)
        with av.open(str(tmp_path / name)) as unguarded:
            assert unguarded.streams.audio
        with pytest.raises(media.UnreadableError, match="not a recording"):
            media.read_lengths(str(tmp_path / name))


def test_silence_around_a_sound_is_cut(tmp_path):
    sound = np.concatenate([silence(3), tone(300, 1), silence(3)])
    samples = media.read_sound(record(tmp_path / "a.flac", sound=sound, audio="flac"), 0, 7)
    seconds = len(media.without_silent_ends(samples)) / media.SAMPLE_RATE
    assert seconds == pytest.approx(1.2, abs=0.01)


def test_a_tag_in_an_old_encoding_does_not_matter(tmp_path):
    path = tmp_path / "a.wav"
    record(path, sound=tone(300, 1), audio="pcm_s16le")
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", "café".encode("latin-1")))
    assert media.read_lengths(str(path)) == (0, 1)
