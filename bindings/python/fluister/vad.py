"""Voice activity detection (VAD) with custom settings."""

import math
from dataclasses import dataclass
from typing import Any

from fluister import _core
from fluister._work import interruptibly
from fluister.audio import SAMPLING_RATE, Samples, samples_of


@dataclass
class VadOptions:
    threshold: float = 0.5
    neg_threshold: float | None = None
    min_speech_duration_ms: int = 0
    max_speech_duration_s: float = math.inf
    min_silence_duration_ms: int = 2000
    speech_pad_ms: int = 400
    min_silence_at_max_speech: int = 98
    use_max_poss_sil_at_max_speech: bool = True


def get_speech_timestamps(
    audio: Samples, vad_options: VadOptions | None = None, sampling_rate: int = SAMPLING_RATE, **kwargs: Any
) -> list[dict[str, int]]:
    """Returns the "start" and "end" of each speech span, in samples. `kwargs` are used if `vad_options` is None."""
    if sampling_rate != SAMPLING_RATE:
        raise ValueError(f"sampling_rate is {sampling_rate}, but voice activity detection needs {SAMPLING_RATE}.")
    given = vad_options or VadOptions(**kwargs)
    options = _core.SpeechOptions(
        threshold=given.threshold,
        end_threshold=given.neg_threshold,
        shortest_speech=given.min_speech_duration_ms / 1000,
        shortest_pause=given.min_silence_duration_ms / 1000,
        longest_speech=given.max_speech_duration_s,
        margin=given.speech_pad_ms / 1000,
        shortest_splitting_pause=given.min_silence_at_max_speech / 1000,
        splits_at_longest_pause=given.use_max_poss_sil_at_max_speech,
    )
    samples = samples_of(audio)
    return [
        {"start": round(part.start * SAMPLING_RATE), "end": min(round(part.end * SAMPLING_RATE), len(samples))}
        for part in interruptibly(lambda stop: _core.find_speech(samples, options, stop))
    ]
