"""Translates faster-whisper's arguments to the native library's options."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import fields
from itertools import zip_longest
from typing import Any, TypeAlias

import numpy as np

from fluister import _core
from fluister._results import TranscriptionOptions
from fluister._work import logger
from fluister.audio import SAMPLING_RATE, Samples
from fluister.vad import VadOptions, get_speech_timestamps

Arguments: TypeAlias = Mapping[str, Any]
Clips: TypeAlias = str | Sequence[float] | Sequence[Mapping[str, float]] | None

WINDOW_SECONDS = 30
TEMPERATURES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
OPENING_MARKS = "\"'“¿([{-"
CLOSING_MARKS = "\"'.。,，!！?？:：”)]}、"  # noqa: RUF001

# Arguments that fluister ignores, each with the values that cause no warning.
WITHOUT_EFFECT: dict[str, tuple[object, ...]] = {
    "prompt_reset_on_temperature": (0.5,),
    "suppress_blank": (True,),
    "max_initial_timestamp": (1.0,),
    "prepend_punctuations": (OPENING_MARKS,),
    "append_punctuations": (CLOSING_MARKS,),
    "max_new_tokens": (None,),
    "chunk_length": (None, WINDOW_SECONDS),
    "hallucination_silence_threshold": (None,),
    "language_detection_threshold": (0.5,),
    "language_detection_segments": (1,),
}


def device_and_precision(device: str, index: int | Sequence[int], compute_type: str) -> tuple[str, str | None]:
    precision = None if compute_type in ("default", "auto") else compute_type
    if compute_type in ("int8_float32", "int8_float16", "int8_bfloat16"):
        precision = "int8"
    lacking = {"auto": (), "cpu": (), "cuda": ("float32",)}.get(device)
    if lacking is not None and precision in (*lacking, "int16", "float16", "bfloat16"):
        logger.warning("The device '%s' has no compute_type '%s', so it computes at int8.", device, compute_type)
        precision = None
    first, *others = [index] if isinstance(index, int) else index
    if others:
        logger.warning("A model uses only one GPU, so only device_index %s is used.", first)
    # Callers pass "cuda" to mean "the GPU". Vulkan reaches that GPU without any extra library.
    if device == "cuda":
        return f"vulkan:{first}", precision
    if first != 0:
        logger.warning("device_index is ignored unless device is 'cuda'. Select a GPU with device='vulkan:%s'.", first)
    return device, precision


def warn_of_unused(arguments: Arguments) -> None:
    for name, harmless in WITHOUT_EFFECT.items():
        if arguments[name] not in harmless:
            warnings.warn(f"{name} has no effect in fluister.", stacklevel=4)


def record_of(arguments: Arguments) -> TranscriptionOptions:
    suppressed = arguments["suppress_tokens"]
    known = {
        **arguments,
        "temperatures": [float(value) for value in np.atleast_1d(arguments["temperature"])],
        "suppress_tokens": None if suppressed is None else list(suppressed),
    }
    return TranscriptionOptions(**{field.name: known[field.name] for field in fields(TranscriptionOptions)})


def allows_english(language: str | None) -> bool:
    try:
        return not language or _core.find_language_code(language) == "en"
    except ValueError:
        return False


def options_of(given: TranscriptionOptions, language: str | None, task: str, model: _core.Model) -> _core.Options:
    options = _core.Options()
    options.set_task(task)
    if not model.is_multilingual:
        if not allows_english(language) or task != "transcribe" or given.multilingual:
            logger.warning("This model is English-only, so language, task and multilingual have no effect.")
        options.set_task("transcribe")
        options.language = "en"
    elif given.multilingual:
        options.language_per_window = True
    elif language:
        _core.find_language_code(language)  # Raises if it is unknown. The whole tag is kept: zh-TW chooses a script.
        options.language = language
    prompt = given.initial_prompt
    options.prompt = prompt or "" if prompt is None or isinstance(prompt, str) else model.detokenize(list(prompt))
    options.hotwords = given.hotwords or ""
    options.prefix = given.prefix or ""
    options.timestamps = not given.without_timestamps
    options.word_timestamps = bool(given.word_timestamps)
    options.condition_on_previous_text = bool(given.condition_on_previous_text)
    options.beam_size = given.beam_size
    options.best_of = given.best_of
    options.patience = given.patience
    # In faster-whisper, a length penalty of 1 ranks by mean log probability. In fluister, None does that.
    options.length_penalty = None if given.length_penalty == 1 else given.length_penalty
    options.repetition_penalty = given.repetition_penalty
    options.no_repeat_ngram_size = given.no_repeat_ngram_size
    suppressed = given.suppress_tokens or []
    options.suppress_non_speech = -1 in suppressed
    # Callers often list the special tokens too. fluister always suppresses those, so drop them from the list.
    special = model.special_tokens
    always = {special.start_of_transcript, *range(special.translate, special.first_timestamp)}
    options.suppressed_tokens = [token for token in suppressed if token != -1 and token not in always]
    options.temperatures = given.temperatures
    options.compression_ratio_threshold = given.compression_ratio_threshold
    options.log_probability_threshold = given.log_prob_threshold
    options.no_speech_threshold = given.no_speech_threshold
    return options


def clips_of(given: Clips) -> list[_core.TimeRange]:
    """Parses clip_timestamps. An empty result means the whole audio."""
    items: Sequence[Any] = given.split(",") if isinstance(given, str) and given else given or []
    if items and isinstance(items[0], Mapping):
        return [_core.TimeRange(clip["start"], clip["end"]) for clip in items]
    times = [float(time) for time in items]
    if times == [0]:
        return []
    return [_core.TimeRange(*clip) for clip in zip_longest(times[::2], times[1::2], fillvalue=math.inf)]


def vad_options_of(given: Mapping[str, Any] | VadOptions | None) -> VadOptions:
    return given if isinstance(given, VadOptions) else VadOptions(**given or {})


def spoken_clips(samples: Samples, options: VadOptions) -> list[_core.TimeRange]:
    """Returns the spans with speech. Neighbours that fit in one window are merged, to give the model more context."""
    longest = min(WINDOW_SECONDS, options.max_speech_duration_s)
    clips: list[_core.TimeRange] = []
    for part in get_speech_timestamps(samples, options):
        start, end = part["start"] / SAMPLING_RATE, part["end"] / SAMPLING_RATE
        if clips and end - clips[-1].start <= longest:
            start = clips.pop().start
        if end > start:
            clips.append(_core.TimeRange(start, end))
    return clips
