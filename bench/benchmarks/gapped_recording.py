"""Assembles a long recording in which speech alternates with silence, noise and music-like tones."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np

from benchmarks.manifest import Clip
from benchmarks.sound import RATE, SPEECH_LEVEL, Samples, at_level, read_sound, write_wav

Sound = Callable[[int, np.random.Generator], Samples]

SEED = 1
CLIPS_BETWEEN_GAPS = 12
PAUSE_SECONDS = 0.5
BACKGROUND_LEVEL = SPEECH_LEVEL / 5  # 14 dB below the speech.


@dataclass(frozen=True)
class Gap:
    start: float
    end: float


def silence(count: int, _: np.random.Generator) -> Samples:
    return np.zeros(count)


def pink_noise(count: int, generator: np.random.Generator) -> Samples:
    spectrum = np.fft.rfft(generator.standard_normal(count))
    return np.fft.irfft(spectrum / np.sqrt(np.fft.rfftfreq(count, 1 / RATE).clip(20)), count)


def tones(count: int, generator: np.random.Generator) -> Samples:
    """Two voices of plucked notes with overtones and vibrato, on a pentatonic scale."""
    result = np.zeros(count)
    for lowest, note_seconds in ((110, 1.0), (330, 0.25)):
        time = np.arange(int(note_seconds * RATE)) / RATE
        for start in range(0, count, len(time)):
            pitch = lowest * 2 ** (generator.choice([0, 2, 4, 7, 9, 12]) / 12)
            phase = 2 * np.pi * pitch * time + np.sin(2 * np.pi * 5 * time)
            note = sum(np.sin(overtone * phase) / overtone for overtone in range(1, 6)) * np.exp(-3 * time)
            result[start : start + len(time)] += note[: count - start]
    return result


# For each gap: its length in seconds, its sound, and the background sound of the speech that follows it.
PLAN: tuple[tuple[float, Sound, Sound], ...] = (
    (20, tones, silence),
    (6, silence, pink_noise),
    (35, pink_noise, silence),
    (3, tones, tones),
    (125, tones, silence),
    (10, pink_noise, pink_noise),
    (65, silence, silence),
    (8, tones, tones),
    (2, silence, silence),
    (15, pink_noise, pink_noise),
)
LAST_GAP_SECONDS = 25


def assemble(clips: Sequence[Clip], path: Path) -> tuple[Clip, list[Gap]]:
    """Writes the WAV file `path` from all the English `clips`. The same clips give the same file."""
    generator = np.random.default_rng(SEED)
    chosen = random.Random(SEED).sample(list(clips), len(clips))
    parts: list[Samples] = []
    gaps = []

    def add_gap(seconds: float, sound: Sound) -> None:
        start = sum(map(len, parts)) / RATE
        gaps.append(Gap(start, start + seconds))
        parts.append(at_level(sound(int(seconds * RATE), generator), SPEECH_LEVEL))

    pause = np.zeros(int(PAUSE_SECONDS * RATE))
    for first, (seconds, sound, background) in zip(range(0, len(chosen), CLIPS_BETWEEN_GAPS), cycle(PLAN)):
        add_gap(seconds, sound)
        spoken = [at_level(read_sound(clip.path), SPEECH_LEVEL) for clip in chosen[first : first + CLIPS_BETWEEN_GAPS]]
        speech = np.concatenate([pause, *(part for samples in spoken for part in (samples, pause))])
        parts.append(speech + at_level(background(len(speech), generator), BACKGROUND_LEVEL))
    add_gap(LAST_GAP_SECONDS, tones)

    whole = np.concatenate(parts)
    write_wav(path, whole)
    return Clip(path, len(whole) / RATE, "en", " ".join(clip.transcript for clip in chosen)), gaps
