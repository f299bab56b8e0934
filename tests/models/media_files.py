"""Draws pictures and makes recordings."""

import io
import shutil
import subprocess
from fractions import Fraction

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from model_files import unavailable

RATE = 48_000


def draw(subject):
    picture = Image.new("RGB", (640, 480), "white")
    pen = ImageDraw.Draw(picture)
    match subject:
        case "circle":
            pen.ellipse((170, 90, 470, 390), "red")
        case "house":
            pen.rectangle((0, 0, 640, 380), "skyblue")
            pen.rectangle((0, 380, 640, 480), "green")
            pen.rectangle((200, 220, 440, 400), "burlywood")
            pen.polygon([(170, 220), (320, 90), (470, 220)], "firebrick")
            pen.rectangle((295, 300, 345, 400), "saddlebrown")
            pen.ellipse((520, 30, 600, 110), "yellow")
        case "chart":
            pen.line([(60, 40), (60, 430), (600, 430)], "black", 4)
            for at, height in enumerate((90, 160, 130, 260, 340)):
                pen.rectangle((90 + at * 100, 428 - height, 160 + at * 100, 428), "royalblue")
        case "form":
            font = ImageFont.load_default(30)
            for at, label in enumerate(("Email", "Password")):
                pen.text((140, 70 + at * 120), label, "black", font)
                pen.rectangle((140, 110 + at * 120, 500, 160 + at * 120), None, "gray", 2)
            pen.rectangle((140, 330, 500, 390), "seagreen")
            pen.text((270, 342), "Sign in", "white", font)
    return picture


def tone(pitch, seconds):
    return 0.5 * np.sin(2 * np.pi * pitch * np.arange(round(seconds * RATE)) / RATE)


def silence(seconds):
    return np.zeros(round(seconds * RATE))


def speak(sentence, seconds):
    """The sentence, and silence up to that length."""
    if not shutil.which("espeak-ng"):
        unavailable("espeak-ng is not installed")
    command = ["espeak-ng", "-s", "140", "--stdout", sentence]
    wave = subprocess.run(command, capture_output=True, check=True).stdout
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(io.BytesIO(wave)) as spoken:
        frames = [each for frame in spoken.decode(audio=0) for each in resampler.resample(frame)]
    speech = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    return np.concatenate([speech, silence(seconds)])[: round(seconds * RATE)]


def record(path, *, pictures=(), sound=None, video="mpeg4", audio="aac", turn=0, options=None):
    """`pictures` has one for each second."""
    with av.open(str(path), "w", options=options) as file:
        packets = []
        if pictures:
            film = file.add_stream(video, rate=1)
            film.width, film.height = pictures[0].size
            film.pix_fmt = "yuv420p"
            if turn:
                film.set_display_rotation(turn)
        if sound is not None:
            track = file.add_stream(audio, rate=RATE, layout="stereo")
            for start in range(0, len(sound), RATE):
                part = np.stack([sound[start : start + RATE]] * 2).astype(np.float32)
                frame = av.AudioFrame.from_ndarray(part, "fltp", "stereo")
                frame.sample_rate, frame.pts, frame.time_base = RATE, start, Fraction(1, RATE)
                packets += track.encode(frame)
            packets += track.encode(None)
        for picture in pictures:
            packets += film.encode(av.VideoFrame.from_image(picture))
        packets += film.encode(None) if pictures else []
        file.mux(sorted(packets, key=lambda packet: (packet.dts or 0) * packet.time_base))
    return str(path)
