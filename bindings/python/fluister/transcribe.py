"""Models with faster-whisper's interface. docs/from-faster-whisper.md lists the differences."""

import functools
import os
import shutil
import tempfile
import weakref
from collections import Counter
from collections.abc import Generator, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from fluister import _core, _transcription
from fluister._arguments import (
    CLOSING_MARKS,
    OPENING_MARKS,
    TEMPERATURES,
    WINDOW_SECONDS,
    Clips,
    device_and_precision,
    vad_options_of,
)
from fluister._results import Segment, TranscriptionInfo, TranscriptionOptions, Word
from fluister._work import interruptibly, logger
from fluister.audio import SAMPLING_RATE, AudioInput, samples_of
from fluister.speakers import Diarizer
from fluister.tokenizer import get_suppressed_tokens
from fluister.utils import download_model
from fluister.vad import VadOptions, get_speech_timestamps

__all__ = [
    "BatchedInferencePipeline",
    "Segment",
    "TranscriptionInfo",
    "TranscriptionOptions",
    "VadOptions",
    "WhisperModel",
    "Word",
    "get_suppressed_tokens",
]


class WhisperModel:
    """A loaded Whisper model. Threads may share one: their windows are batched, which does not change the results."""

    def __init__(
        self,
        model_size_or_path: str | os.PathLike[str],
        device: str = "auto",
        device_index: int | Sequence[int] = 0,
        compute_type: str = "default",
        cpu_threads: int = 0,
        num_workers: int = 1,
        download_root: str | os.PathLike[str] | None = None,
        local_files_only: bool = False,
        files: Mapping[str, bytes | BinaryIO] | None = None,
        revision: str | None = None,
        use_auth_token: str | bool | None = None,
        **model_kwargs: object,
    ) -> None:
        for name in model_kwargs:
            logger.warning("%s is for CTranslate2, and has no effect.", name)
        chosen, precision = device_and_precision(device, device_index, compute_type)
        # A software GPU is accepted only when it is named explicitly, so device="cuda" must not count as naming one.
        is_named = chosen == device
        if files:
            path = self._keep(files)
        else:
            path = download_model(model_size_or_path, None, local_files_only, download_root, revision, use_auth_token)
        self.logger = logger
        self._default_diarizer = functools.cache(
            lambda: Diarizer(cpu_threads=cpu_threads, download_root=download_root, local_files_only=local_files_only)
        )
        self.model = self.hf_tokenizer = interruptibly(
            lambda stop: _core.Model(path, chosen, is_named, cpu_threads, precision, logger.info, logger.warning, stop)
        )
        logger.info("Model %s on %s", model_size_or_path, " and ".join(self.model.devices))

    def _keep(self, files: Mapping[str, bytes | BinaryIO]) -> str:
        folder = tempfile.mkdtemp(prefix="fluister-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        for name, contents in files.items():
            Path(folder, Path(name).name).write_bytes(contents if isinstance(contents, bytes) else contents.read())
        return folder

    @property
    def supported_languages(self) -> list[str]:
        return self.model.languages

    def transcribe(
        self,
        audio: AudioInput,
        language: str | None = None,
        task: str = "transcribe",
        log_progress: bool = False,
        beam_size: int = 5,
        best_of: int = 5,
        patience: float = 1,
        length_penalty: float = 1,
        repetition_penalty: float = 1,
        no_repeat_ngram_size: int = 0,
        temperature: float | Sequence[float] = TEMPERATURES,
        compression_ratio_threshold: float | None = 2.4,
        log_prob_threshold: float | None = -1.0,
        no_speech_threshold: float | None = 0.6,
        condition_on_previous_text: bool = True,
        prompt_reset_on_temperature: float = 0.5,
        initial_prompt: str | Iterable[int] | None = None,
        prefix: str | None = None,
        suppress_blank: bool = True,
        suppress_tokens: Sequence[int] | None = (-1,),
        without_timestamps: bool = False,
        max_initial_timestamp: float = 1.0,
        word_timestamps: bool = False,
        prepend_punctuations: str = OPENING_MARKS,
        append_punctuations: str = CLOSING_MARKS,
        multilingual: bool = False,
        vad_filter: bool | None = None,
        vad_parameters: Mapping[str, Any] | VadOptions | None = None,
        max_new_tokens: int | None = None,
        chunk_length: int | None = None,
        clip_timestamps: Clips = "0",
        hallucination_silence_threshold: float | None = None,
        hotwords: str | None = None,
        language_detection_threshold: float | None = 0.5,
        language_detection_segments: int = 1,
        *,
        verbatim: bool = False,
        diarize: bool | Diarizer = False,
    ) -> tuple[Generator[Segment, None, None], TranscriptionInfo]:
        """Transcribes a path, a binary file object, a file's bytes, or an array of mono samples at 16 kHz.

        Transcription starts when the first segment is requested, or immediately if the language must be detected. It
        stops when the generator is closed or garbage-collected. `vad_filter=False` selects openai/whisper's sequential
        algorithm, which is slower. With `diarize`, segments and words have a `speaker`, and all come at the end.
        """
        diarize = self._default_diarizer() if diarize is True else diarize
        return _transcription.transcribe(self.model, locals(), batched=False)

    def detect_language(
        self,
        audio: AudioInput,
        *,
        vad_filter: bool = False,
        vad_parameters: Mapping[str, Any] | VadOptions | None = None,
        language_detection_segments: int = 1,
        language_detection_threshold: float = 0.5,
    ) -> tuple[str, float, list[tuple[str, float]]]:
        """Returns the language code, its probability, and the probabilities of all languages.

        The result comes from the first window whose best language exceeds the threshold. If no window does, the
        windows decide by majority vote.
        """
        samples = samples_of(audio)
        if vad_filter:
            parts = get_speech_timestamps(samples, vad_options_of(vad_parameters))
            samples = np.concatenate([samples[:0], *(samples[part["start"] : part["end"]] for part in parts)])
        window = WINDOW_SECONDS * SAMPLING_RATE
        guesses = []
        for first in range(0, max(min(len(samples), language_detection_segments * window), 1), window):
            found = self.model.detect_language(samples[first : first + window], logger.warning)
            ranks = [(rank.code, rank.probability) for rank in found]
            if ranks[0][1] > language_detection_threshold:
                return *ranks[0], ranks
            guesses.append(ranks)
        votes = Counter(ranks[0][0] for ranks in guesses)
        ranks = max(guesses, key=lambda ranks: (votes[ranks[0][0]], ranks[0][1]))
        return *ranks[0], ranks


class BatchedInferencePipeline:
    """faster-whisper's batched interface. WhisperModel already batches, so this class differs only in its defaults."""

    def __init__(self, model: WhisperModel) -> None:
        self.model = model

    def transcribe(
        self,
        audio: AudioInput,
        language: str | None = None,
        task: str = "transcribe",
        log_progress: bool = False,
        beam_size: int = 5,
        best_of: int = 5,
        patience: float = 1,
        length_penalty: float = 1,
        repetition_penalty: float = 1,
        no_repeat_ngram_size: int = 0,
        temperature: float | Sequence[float] = TEMPERATURES,
        compression_ratio_threshold: float | None = 2.4,
        log_prob_threshold: float | None = -1.0,
        no_speech_threshold: float | None = 0.6,
        condition_on_previous_text: bool = True,
        prompt_reset_on_temperature: float = 0.5,
        initial_prompt: str | Iterable[int] | None = None,
        prefix: str | None = None,
        suppress_blank: bool = True,
        suppress_tokens: Sequence[int] | None = (-1,),
        without_timestamps: bool = True,
        max_initial_timestamp: float = 1.0,
        word_timestamps: bool = False,
        prepend_punctuations: str = OPENING_MARKS,
        append_punctuations: str = CLOSING_MARKS,
        multilingual: bool = False,
        vad_filter: bool | None = True,
        vad_parameters: Mapping[str, Any] | VadOptions | None = None,
        max_new_tokens: int | None = None,
        chunk_length: int | None = None,
        clip_timestamps: Clips = None,
        hallucination_silence_threshold: float | None = None,
        batch_size: int = 8,
        hotwords: str | None = None,
        language_detection_threshold: float | None = 0.5,
        language_detection_segments: int = 1,
        *,
        verbatim: bool = False,
        diarize: bool | Diarizer = False,
    ) -> tuple[Generator[Segment, None, None], TranscriptionInfo]:
        """See WhisperModel.transcribe(). `batch_size` is ignored: the thread count and memory set the batch size."""
        diarize = self.model._default_diarizer() if diarize is True else diarize
        return _transcription.transcribe(self.model.model, locals(), batched=True)
