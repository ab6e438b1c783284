"""Transcribing audio while it arrives."""

import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fluister import _core
from fluister._results import Word
from fluister._work import SECONDS_OF_WAIT, logger
from fluister.audio import Samples, samples_of
from fluister.transcribe import WhisperModel


@dataclass
class LiveUpdate:
    """One result of a live transcription. Times are in seconds since the first sample."""

    committed: list[Word]  # New final words. They follow the committed words of earlier updates.
    provisional: list[Word]  # Words that may still change. They replace the previous provisional words.
    ends_utterance: bool
    language: str
    heard: float  # Seconds of audio that have been processed.
    behind: float  # Seconds of audio that have arrived but have not been processed yet.


class LiveTranscriber:
    """Transcribes audio while it arrives. Any thread may add audio.

    Iterate over the object to get the updates. Iteration ends once finish() has been called and all audio is processed.
    """

    def __init__(
        self,
        model: WhisperModel,
        language: str | None = None,
        task: str = "transcribe",
        *,
        beam_size: int = 5,
        initial_prompt: str | None = None,
        hotwords: str | None = None,
        interval: float = 0.5,
        pause: float = 0.7,
    ) -> None:
        options = _core.Options()
        options.set_task(task)
        options.language = language or ""
        options.beam_size = beam_size
        options.prompt = initial_prompt or ""
        options.hotwords = hotwords or ""
        self._live = _core.Live(model.model, options, interval, pause, logger.info, logger.warning)
        self._one_reader = threading.Lock()

    def add(self, audio: Samples | bytes | bytearray | memoryview) -> None:
        """Adds mono audio at 16 kHz, as a float array or as 16-bit PCM bytes. Never blocks."""
        if isinstance(audio, np.ndarray):
            # Audio libraries return one column per channel, so accept the shape (samples, 1) too.
            self._live.add_samples(samples_of(audio[:, 0] if audio.shape[1:] == (1,) else audio))
        else:
            self._live.add_bytes(memoryview(audio).tobytes())

    def finish(self) -> None:
        self._live.finish()

    def next(self, timeout: float | None = None) -> LiveUpdate | None:
        """Returns the next update, or None if there are no more or too little speech arrives in `timeout` seconds."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while True:
            wait = min(max(deadline - time.monotonic(), 0), SECONDS_OF_WAIT)
            with self._one_reader:
                update = self._live.next(round(1000 * wait))
            if update is not None:
                words = _words_of(update.committed), _words_of(update.provisional)
                return LiveUpdate(*words, update.ends_utterance, update.language, update.heard, update.behind)
            if self._live.ended or wait < SECONDS_OF_WAIT:
                return None

    def __iter__(self) -> Iterator[LiveUpdate]:
        return iter(self.next, None)


def _words_of(words: list[_core.Word]) -> list[Word]:
    return [Word(word.start, word.end, word.text, word.probability) for word in words]
