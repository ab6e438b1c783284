from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from types import SimpleNamespace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Path: TypeAlias = str | PathLike[str]
_Log: TypeAlias = Callable[[str], object]
_Samples: TypeAlias = NDArray[np.float32]

version: str

class Cancellation:
    def request(self) -> None: ...

def resolve_model(
    name: _Path,
    folder: _Path | None,
    offline: bool,
    token: str | None,
    log: _Log,
    warn: _Log,
    cancellation: Cancellation,
) -> Path: ...
def short_model_names() -> list[str]: ...

language_count: int

def language_code(number: int, /) -> str: ...
def find_language_code(code_or_name: str, /) -> str: ...
def read_text_file(path: _Path, /) -> str: ...
def is_media_name(path: _Path, /) -> bool: ...

class Audio:
    channels: int
    lost_spans: list[TimeRange]
    def read_all(self) -> _Samples: ...

def open_file(path: _Path, channel: int | None, log: _Log, cancellation: Cancellation) -> Audio: ...
def open_bytes(contents: bytes, channel: int | None, log: _Log, cancellation: Cancellation) -> Audio: ...
def view_samples(samples: _Samples) -> Audio: ...

class TimeRange:
    start: float
    end: float
    def __init__(self, start: float, end: float, /) -> None: ...

class SpeechOptions:
    def __init__(
        self,
        threshold: float,
        end_threshold: float | None,
        shortest_speech: float,
        shortest_pause: float,
        longest_speech: float,
        margin: float,
        shortest_splitting_pause: float,
        splits_at_longest_pause: bool,
    ) -> None: ...

def find_speech(samples: _Samples, options: SpeechOptions, cancellation: Cancellation, /) -> list[TimeRange]: ...

class Voice:
    name: str

class DiarizeOptions:
    min_speakers: int
    max_speakers: int
    voices: Sequence[Voice]
    names: Sequence[str]
    def validate(self) -> None: ...

class SpeakerTurn:
    start: float
    end: float
    speaker: str

class SpeakerModel:
    def __init__(
        self,
        embedding: _Path | None,
        threads: int,
        folder: _Path | None,
        offline: bool,
        note: _Log,
        warn: _Log,
        cancellation: Cancellation,
    ) -> None: ...
    def diarize(self, audio: Audio, options: DiarizeOptions, cancellation: Cancellation, /) -> list[SpeakerTurn]: ...
    def learn_voice(self, name: str, sample: Audio, cancellation: Cancellation, /) -> Voice: ...

class Options:
    speaker_model: SpeakerModel | None
    speakers: DiarizeOptions
    language: str
    language_per_window: bool
    clips: Sequence[TimeRange]
    prompt: str
    hotwords: str
    prefix: str
    timestamps: bool
    word_timestamps: bool
    beam_size: int
    best_of: int
    patience: float
    condition_on_previous_text: bool
    repetition_penalty: float
    no_repeat_ngram_size: int
    suppress_non_speech: bool
    suppressed_tokens: Sequence[int]
    verbatim: bool
    voice_detection: bool
    sequential: bool
    temperatures: Sequence[float]
    length_penalty: float | None
    compression_ratio_threshold: float | None
    log_probability_threshold: float | None
    no_speech_threshold: float | None
    def set_task(self, task: str, /) -> None: ...
    def validate(self) -> None: ...

class LanguageProbability:
    code: str
    probability: float

class Word:
    text: str
    start: float
    end: float
    probability: float

class Segment:
    seek: int
    start: float
    end: float
    text: str
    tokens: list[int]
    temperature: float
    average_log_probability: float
    compression_ratio: float
    no_speech_probability: float
    speaker: str
    words: list[Word]

class Transcript:
    text: str
    language: str
    duration: float
    skipped: float
    lost_spans: list[TimeRange]
    def format(self, format: str, /) -> bytes: ...

def is_subtitle_format(format: str, /) -> bool: ...

class Provenance:
    def __init__(self, input: _Path | None, clips: Sequence[TimeRange]) -> None: ...
    def watch(self, audio: Audio, /) -> Audio: ...

class ExistingOutput:
    is_finished: bool
    may_be_corrected: bool

def inspect_output(path: _Path, source: Provenance, /) -> ExistingOutput: ...
def save_output(
    path: _Path, contents: bytes, source: Provenance, overwrite: bool, is_complete: bool, warn: _Log
) -> None: ...

class SpecialTokens:
    end_of_text: int
    start_of_transcript: int
    language_count: int
    translate: int
    transcribe: int
    start_of_lm: int
    start_of_previous: int
    no_speech: int
    no_timestamps: int
    first_timestamp: int

class Model:
    special_tokens: SpecialTokens
    non_speech_tokens: list[int]
    is_multilingual: bool
    languages: list[str]
    batch_windows: int
    devices: list[str]
    def __init__(
        self,
        path: _Path,
        device: str,
        allows_software: bool,
        threads: int,
        precision: str | None,
        note: _Log,
        warn: _Log,
        cancellation: Cancellation,
    ) -> None: ...
    def transcribe(
        self,
        audio: Audio,
        options: Options,
        tell: Callable[[Segment | list[LanguageProbability] | float], object],
        note: _Log,
        warn: _Log,
        cancellation: Cancellation,
        /,
    ) -> Transcript: ...
    def detect_language(self, samples: _Samples, warn: _Log, /) -> list[LanguageProbability]: ...
    def encode(self, text: str, add_special_tokens: bool = True) -> SimpleNamespace: ...
    def tokenize(self, text: str, /) -> list[int]: ...
    def detokenize(self, tokens: Sequence[int], /) -> str: ...
    def token_bytes(self, token: int, /) -> bytes: ...
    def start_tokens(self, language: str, task: str, /) -> list[int]: ...

class LiveUpdate:
    committed: list[Word]
    provisional: list[Word]
    ends_utterance: bool
    language: str
    heard: float
    behind: float

class Live:
    ended: bool
    def __init__(
        self, model: Model, options: Options, interval: float, pause: float, note: _Log, warn: _Log, /
    ) -> None: ...
    def add_samples(self, samples: _Samples, /) -> None: ...
    def add_bytes(self, samples: bytes, /) -> None: ...
    def finish(self) -> None: ...
    def next(self, milliseconds: int, /) -> LiveUpdate | None: ...
