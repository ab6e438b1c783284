"""Splices conversations from read speech: short replies, overlap, and one room and codec for all voices."""

import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks.process import run
from benchmarks.sound import RATE, SPEECH_LEVEL, Samples, at_level, read_sound, write_wav
from benchmarks.speaker_scores import Turn

FRAME = RATE // 50
MAX_SPEAKERS = 8
SHARE_OF_SHORT_REPLIES = 0.3
SHARE_OF_OVERLAPS = 0.25
MIN_PAUSE_FRAMES = 15  # A shorter pause counts as speech.


def splice_set(voices: Mapping[str, Sequence[Path]], seed: int, folder: Path) -> dict[Path, list[Turn]]:
    """Writes two conversations for each number of speakers, the second in the telephone band, and gives their turns."""
    generator = random.Random(seed)
    conversations = {}
    for count in range(1, MAX_SPEAKERS + 1):
        for rate in (RATE, 8000):
            chosen = {name: voices[name] for name in generator.sample(sorted(voices), count)}
            samples, turns = _converse(chosen, generator)
            path = folder / f"seed-{seed}-speakers-{count}-rate-{rate}.wav"
            write_wav(path, _in_room(samples, generator))
            coded = path.with_suffix(".opus")
            run(["ffmpeg", "-loglevel", "error", "-y", "-i", path, "-ar", str(rate), "-b:a", "20k", coded])
            write_wav(path, read_sound(coded))
            conversations[path] = turns
    return conversations


def _converse(voices: Mapping[str, Sequence[Path]], generator: random.Random) -> tuple[Samples, list[Turn]]:
    supplies = {name: _pieces(paths, generator) for name, paths in voices.items()}
    weights = {name: generator.uniform(1, 3) for name in voices}
    seconds = 50 + 20 * len(voices)
    samples = np.zeros((seconds + 20) * RATE)
    turns: list[Turn] = []
    end, previous = 0.5, ""
    while end < seconds and supplies:
        others = [name for name in supplies if name != previous] or [previous]
        name = generator.choices(others, [weights[other] for other in others])[0]
        if (piece := next(supplies[name], None)) is None:
            del supplies[name]
            continue
        overlaps = name != previous and generator.random() < SHARE_OF_OVERLAPS
        first = round(max(0, end + (-generator.uniform(0.1, 0.8) if overlaps else generator.uniform(0.05, 0.8))) * RATE)
        samples[first : first + len(piece)] += piece
        turns += [Turn((first + start) / RATE, (first + stop) / RATE, name) for start, stop in _speech_spans(piece)]
        end, previous = max(end, (first + len(piece)) / RATE), name
    return samples[: round((end + 0.5) * RATE)], turns


def _pieces(paths: Sequence[Path], generator: random.Random) -> Iterator[Samples]:
    """Cuts one voice's recordings at quiet moments into turns."""
    level = SPEECH_LEVEL * generator.uniform(0.6, 1.4)
    for path in paths:
        rest = at_level(read_sound(path), level)
        while spans := _speech_spans(rest):
            rest = rest[spans[0][0] : spans[-1][1]]
            is_short = generator.random() < SHARE_OF_SHORT_REPLIES
            earliest = round((generator.uniform(0.3, 0.9) if is_short else generator.uniform(1.5, 9)) * RATE / FRAME)
            levels = _levels(rest)[earliest : earliest + MIN_PAUSE_FRAMES]
            cut = (earliest + int(np.argmin(levels))) * FRAME if len(levels) == MIN_PAUSE_FRAMES else len(rest)
            if own := _speech_spans(rest[:cut]):
                yield rest[: own[-1][1]]
            rest = rest[cut:]


def _levels(samples: Samples) -> Samples:
    return np.sqrt(np.mean(samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME) ** 2, axis=1))


def _speech_spans(samples: Samples) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    position = 0
    for is_speech, frames in groupby(_levels(samples) > SPEECH_LEVEL / 10):
        start, position = position, position + FRAME * len(list(frames))
        if is_speech:
            continues = bool(spans) and start - spans[-1][1] < MIN_PAUSE_FRAMES * FRAME
            spans.append((spans.pop()[0] if continues else start, position))
    return spans


def _in_room(samples: Samples, generator: random.Random) -> Samples:
    """Adds reverberation 10 dB below the direct sound, and noise 30 dB below it."""
    noise = np.random.default_rng(generator.getrandbits(32))
    length = round(generator.uniform(0.2, 0.5) * RATE)
    response = noise.standard_normal(length) * 10 ** (-3 * np.arange(length) / length)
    response *= np.sqrt(0.1 / np.sum(response**2))
    response[0] = 1
    size = 1 << (len(samples) + length).bit_length()
    wet = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(response, size))[: len(samples)]
    return wet + at_level(noise.standard_normal(len(samples)), SPEECH_LEVEL / 32)
