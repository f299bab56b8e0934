"""Decodes pictures, video and sound. It needs the `media` extra, and belongs in a child process.

A file's content chooses its decoder, whatever its name says. So only plain formats are allowed:
among the others are playlists, which name more files and URLs, and PostScript, which is a program.
"""

import os
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, NamedTuple

import av
import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageStat

from pensieve.sources.files.opening import open_plain

Pixels = NDArray[np.uint8]
"""Rows of RGB."""

SAMPLE_RATE = 16_000
MOST_PIXELS = 120_000_000
LONGEST_SIDE = 1024

_PICTURE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "HEIF", "AVIF")
_CONTAINERS = "mov,matroska,avi,asf,flv,mpeg,mpegts,ogg,wav,w64,mp3,flac,aac,aiff,caf,amr"
_FRAMES_A_WINDOW = 4
_SILENCE = 0.003
_SHORTEST_SOUND = SAMPLE_RATE // 10

pillow_heif.register_heif_opener()


class UnreadableError(Exception):
    """The message is a short reason, in lower case."""


class Lengths(NamedTuple):
    """In seconds. Zero where the file has no such track."""

    video: float
    audio: float


def read_picture(path: str) -> Pixels:
    """Upright, opaque and no larger than a model can use. Of an animation, the first frame."""
    too_large = UnreadableError(f"more than {MOST_PIXELS // 1_000_000} megapixels")
    with _open(path) as file, warnings.catch_warnings(action="ignore"):
        try:
            picture = Image.open(file, formats=_PICTURE_FORMATS)
            if picture.width * picture.height > MOST_PIXELS:
                raise too_large
            picture.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
            ImageOps.exif_transpose(picture, in_place=True)
            return _flatten(picture)
        except Image.DecompressionBombError:
            raise too_large from None
        except UnreadableError:
            raise
        # Each of Pillow's decoders has its own ways to fail.
        except Exception as error:
            raise UnreadableError("damaged, or not a picture") from error


def read_lengths(path: str) -> Lengths:
    with _open_recording(path) as recording:
        video, audio = _video_of(recording), _audio_of(recording)
        if not (video or audio):
            raise UnreadableError("no video or sound")
        whole = (recording.duration or 0) / av.time_base or _measure(recording)
        return Lengths(whole if video else 0, whole if audio else 0)


def read_frames(path: str, start: float, end: float) -> list[Pixels]:
    """A few frames, evenly spread. One that shows the same as the last is left out."""
    frames: list[Pixels] = []
    with _open_recording(path) as recording:
        if not (stream := _video_of(recording)):
            return []
        stream.codec_context.options = {"max_pixels": str(MOST_PIXELS)}
        for index in range(_FRAMES_A_WINDOW):
            moment = start + (end - start) * (index + 0.5) / _FRAMES_A_WINDOW
            if shown := _frame_at(recording, stream, moment):
                pixels = _flatten(shown.to_image().rotate(shown.rotation, expand=True))
                if not (frames and _look_alike(frames[-1], pixels)):
                    frames.append(pixels)
    return frames


def read_sound(path: str, start: float, end: float) -> NDArray[np.float32] | None:
    """Mono, at `SAMPLE_RATE`. None for silence."""
    samples = np.zeros(max(round((end - start) * SAMPLE_RATE), _SHORTEST_SOUND), np.float32)
    with _open_recording(path) as recording:
        if not (stream := _audio_of(recording)):
            return None
        at, shape, resampler = None, None, None
        # A decoder needs a run-up.
        for time, frame in _decode_from(recording, stream, start - 1):
            # Recordings that were joined can change their format part way.
            if shape != (shape := (frame.format.name, frame.layout.name, frame.sample_rate)):
                resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
            # Timestamps are too coarse to place each frame by, but they do show a gap.
            stamped = round((time - start) * SAMPLE_RATE)
            if at is None or stamped - at > _SHORTEST_SOUND:
                at = stamped
            if at >= len(samples):
                break
            assert resampler
            for piece in resampler.resample(frame):
                part = piece.to_ndarray()[0, max(-at, 0) : max(len(samples) - at, 0)]
                samples[max(at, 0) : max(at, 0) + len(part)] = part
                at += piece.samples
    samples = np.nan_to_num(samples).clip(-1, 1)
    return samples if np.abs(samples).max() > _SILENCE else None


def without_silent_ends(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """A model takes as long over silence as over speech."""
    heard = np.flatnonzero(np.abs(samples) > _SILENCE)
    return samples[max(heard[0] - _SHORTEST_SOUND, 0) : heard[-1] + _SHORTEST_SOUND]


def _open(path: str) -> BinaryIO:
    try:
        if not stat.S_ISREG(os.lstat(path).st_mode):
            raise UnreadableError("not a regular file")
        return open_plain(path)
    except OSError as error:
        raise UnreadableError(str(error.strerror).lower()) from error


def _flatten(picture: Any) -> Pixels:
    if picture.mode.startswith(("I", "F")):
        # Pillow would clip these to 8 bits, which leaves them white.
        picture = picture.convert("F")
        picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        levels = np.nan_to_num(np.asarray(picture)).clip(0)
        picture = Image.fromarray((levels / (levels.max() or 1) * 255).astype(np.uint8))
    mode = "RGBA" if picture.has_transparency_data else "RGB"
    picture = picture if picture.mode == mode else picture.convert(mode)
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    if mode == "RGBA":
        # A white logo would vanish on white.
        is_light = ImageStat.Stat(picture.convert("L"), picture.getchannel("A")).mean[0] > 230
        ground = Image.new("RGBA", picture.size, "black" if is_light else "white")
        picture = Image.alpha_composite(ground, picture).convert("RGB")
    return np.asarray(picture, np.uint8)


def _look_alike(one: Pixels, other: Pixels) -> bool:
    """Allows for the noise of compression, and for a pointer that moved."""
    if one.shape != other.shape:
        return False
    return bool((np.abs(one.astype(np.int16) - other) > 24).mean() < 0.002)


class _Source:
    """PyAV keeps an exception from `seek` for later, when it may be reading another file."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.read, self.tell = file, file.read, file.tell

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self._file.seek(offset, whence)
        except (OSError, ValueError):
            return -1


@contextmanager
def _open_recording(path: str) -> Iterator[Any]:
    # FFmpeg gets an open file and no protocol, so it has no way to reach anything else.
    limits = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none"}
    with _open(path) as file:
        try:
            source = _Source(file)
            with av.open(
                source, "r", container_options=limits, metadata_errors="ignore"
            ) as recording:
                yield recording
        except (av.FFmpegError, OSError, ValueError) as error:
            raise UnreadableError("damaged, or not a recording") from error


def _video_of(recording: Any) -> Any:
    """A song's cover is stored as a video track."""
    cover = av.stream.Disposition.attached_pic
    tracks = recording.streams.video
    return next(
        (each for each in tracks if each.codec_context and not each.disposition & cover), None
    )


def _audio_of(recording: Any) -> Any:
    return next((each for each in recording.streams.audio if each.codec_context), None)


def _origin(recording: Any) -> float:
    return float((recording.start_time or 0) / av.time_base)


def _measure(recording: Any) -> float:
    """What a browser records does not state its length."""
    ends = (
        (packet.pts + (packet.duration or 0)) * packet.time_base
        for packet in recording.demux()
        if packet.pts is not None
    )
    return max(float(max(ends, default=0)) - _origin(recording), 0)


def _decode_from(recording: Any, stream: Any, moment: float) -> Iterator[tuple[float, Any]]:
    """Frames and their times, from the last key frame before that moment."""
    origin = _origin(recording)
    # Where seeking fails, reading on from here gets there too.
    with suppress(av.FFmpegError):
        recording.seek(int((origin + max(moment, 0)) / stream.time_base), stream=stream)
    for packet in recording.demux(stream):
        with suppress(av.InvalidDataError):
            for frame in packet.decode():
                if frame.time is not None:
                    yield frame.time - origin, frame


def _frame_at(recording: Any, stream: Any, moment: float) -> Any:
    shown = None
    for time, frame in _decode_from(recording, stream, moment):
        if time > moment:
            return shown or frame
        shown = frame
    return shown
