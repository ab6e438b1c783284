"""Assembles recordings of speech over music, and ones that change language. The same clips give the same files."""

import random
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import numpy as np

from benchmarks.manifest import Clip, Passage, by_language
from benchmarks.sound import RATE, SPEECH_LEVEL, Samples, at_level, read_sound, write_wav

SEED = 1
PAUSE_SECONDS = (0.1, 0.6)  # Clips have some silence of their own, too.

MUSIC_ALONE_SECONDS = 12
SPEECH_OVER_MUSIC_SECONDS = 25
MUSIC_UNDER_SPEECH = 0.3  # About 10 dB below the speech.

SWITCHING_RECORDINGS = 10
TURNS = 6
# Recordings take turns with these. A turn ends with the first clip that makes it this long.
MIN_TURN_SECONDS = (15, 15, 25)
MIN_CLIPS_OF_A_LANGUAGE = 10


def speech_over_music(speech: Sequence[Clip], music: Sequence[Clip], folder: Path) -> list[Clip]:
    """Writes one recording for each piece of music. Twice the music plays alone, and then quietly under speech."""
    generator = random.Random(SEED)
    supply = cycle(generator.sample(list(speech), len(speech)))
    recordings = []
    for piece in music:
        voices: list[Samples] = []
        gains: list[Samples] = []
        texts = []
        for _ in range(2):
            spoken, text = _join(supply, SPEECH_OVER_MUSIC_SECONDS, generator)
            alone = MUSIC_ALONE_SECONDS * RATE
            voices += [np.zeros(alone), spoken]
            gains += [np.ones(alone), np.full(len(spoken), MUSIC_UNDER_SPEECH)]
            texts.append(text)
        voice = np.concatenate(voices)
        looped = at_level(np.resize(read_sound(piece.path), len(voice)), SPEECH_LEVEL)
        path = folder / f"speech-over-{piece.path.stem}.wav"
        write_wav(path, voice + looped * np.concatenate(gains))
        recordings.append(Clip(path, len(voice) / RATE, speech[0].language, " ".join(texts)))
    return recordings


def switching_languages(clips: Sequence[Clip], folder: Path) -> list[Clip]:
    """Writes recordings in which two languages take turns."""
    generator = random.Random(SEED)
    groups = {code: group for code, group in by_language(clips).items() if len(group) >= MIN_CLIPS_OF_A_LANGUAGE}
    if len(groups) < 2:
        return []
    supplies = {code: cycle(generator.sample(group, len(group))) for code, group in groups.items()}
    recordings = []
    for index, seconds in zip(range(SWITCHING_RECORDINGS), cycle(MIN_TURN_SECONDS)):
        pair = generator.sample(sorted(groups), 2)
        turns = [_join(supplies[pair[turn % 2]], seconds, generator) for turn in range(TURNS)]
        ends = np.cumsum([len(samples) / RATE for samples, _ in turns])
        path = folder / f"switching-{index}-{'-'.join(pair)}.wav"
        write_wav(path, np.concatenate([samples for samples, _ in turns]))
        passages = tuple(Passage(float(end), pair[turn % 2]) for turn, end in enumerate(ends))
        # "mul" is ISO 639's code for several languages.
        recordings.append(Clip(path, float(ends[-1]), "mul", " ".join(text for _, text in turns), passages))
    return recordings


def _join(supply: "cycle[Clip]", seconds: float, generator: random.Random) -> tuple[Samples, str]:
    parts: list[Samples] = []
    texts = []
    while sum(map(len, parts)) < seconds * RATE:
        clip = next(supply)
        pause = np.zeros(int(generator.uniform(*PAUSE_SECONDS) * RATE))
        parts += [at_level(read_sound(clip.path), SPEECH_LEVEL), pause]
        texts.append(clip.transcript)
    return np.concatenate(parts), " ".join(texts)
