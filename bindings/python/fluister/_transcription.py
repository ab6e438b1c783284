"""Implements transcribe(). The native library runs on a background thread, and sends segments through a queue."""

import queue
import sys
import weakref
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import TypeAlias

import numpy as np

from fluister import _arguments, _core
from fluister._results import Segment, SpeakerSegment, SpeakerWord, TranscriptionInfo, Word
from fluister._work import SECONDS_OF_WAIT, Work, logger
from fluister.audio import SAMPLING_RATE, samples_and_losses
from fluister.speakers import turn_on_diarization

# An event from the native library: a segment, the language probabilities, or the progress in seconds.
Event: TypeAlias = _core.Segment | list[_core.LanguageProbability] | float
Result: TypeAlias = tuple[Generator[Segment, None, None], TranscriptionInfo]


def transcribe(model: _core.Model, arguments: _arguments.Arguments, *, batched: bool) -> Result:
    _arguments.warn_of_unused(arguments)
    transcription = _Transcription(model, arguments, batched)
    return transcription.segments(), transcription.info


class _Transcription:
    def __init__(self, model: _core.Model, arguments: _arguments.Arguments, batched: bool) -> None:
        given = _arguments.record_of(arguments)
        self._options = options = _arguments.options_of(given, arguments["language"], arguments["task"], model)
        options.clips = _arguments.clips_of(given.clip_timestamps)
        options.voice_detection = arguments["vad_filter"] is None or bool(arguments["vad_filter"])
        # Without VAD, faster-whisper's WhisperModel decodes sequentially, and fluister cannot batch the windows anyway.
        options.sequential = not options.voice_detection and not batched
        options.verbatim = arguments["verbatim"]
        options.validate()
        if arguments["diarize"]:
            turn_on_diarization(options, arguments["diarize"])
        self._model = model
        audio = arguments["audio"]
        # Copy an array, because the caller may reuse it while the transcription is still running.
        self._samples, lost = samples_and_losses(audio.copy() if isinstance(audio, np.ndarray) else audio)
        self._shows_progress = arguments["log_progress"]
        duration = len(self._samples) / SAMPLING_RATE
        language = _core.find_language_code(options.language or "en")
        self.info = TranscriptionInfo(language, 1, duration, duration, None, given, None, lost)

        self._has_speech = True
        if arguments["vad_filter"] and not options.clips:
            self.info.vad_options = _arguments.vad_options_of(arguments["vad_parameters"])
            if arguments["vad_parameters"]:
                options.clips = _arguments.spoken_clips(self._samples, self.info.vad_options)
                self._has_speech = bool(options.clips)
        if not self._has_speech or (options.clips and (batched or self.info.vad_options)):
            self.info.duration_after_vad = sum(max(min(clip.end, duration) - clip.start, 0) for clip in options.clips)
        self._events = self._start() if not options.language else None
        self._early: deque[Event] = deque()
        if self._events is not None:
            self._await_language(self._events)

    def _start(self) -> Iterator[Event | _core.Transcript]:
        if not self._has_speech:
            return iter(())
        # The thread must hold no reference to this object, because collecting the object is what cancels the thread.
        model, audio, options = self._model, _core.view_samples(self._samples), self._options
        events: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        work = Work(lambda stop: model.transcribe(audio, options, events.put, logger.info, logger.warning, stop))
        work.future.add_done_callback(lambda _: events.put(None))
        weakref.finalize(self, work.cancellation.request)
        return _follow(work, events)

    def _await_language(self, events: Iterator[Event | _core.Transcript]) -> None:
        """Waits until the running transcription has detected the language, so that no window is encoded twice."""
        self.info.language_probability = 0
        for item in events:
            if isinstance(item, list):
                self.info.all_language_probs = [(rank.code, rank.probability) for rank in item]
                self.info.language, self.info.language_probability = self.info.all_language_probs[0]
                return
            if isinstance(item, _core.Transcript):
                self.info.language = item.language
                self._finish(item)
            else:
                self._early.append(item)

    def _finish(self, transcript: _core.Transcript) -> None:
        self.info.duration_after_vad = max(self.info.duration_after_vad - transcript.skipped, 0)

    def _all_events(self) -> Iterator[Event]:
        while self._early:
            yield self._early.popleft()
        for item in self._start() if self._events is None else self._events:
            if isinstance(item, _core.Transcript):
                self._finish(item)
            else:
                yield item

    def segments(self) -> Generator[Segment, None, None]:
        for number, parts in enumerate(self._groups(), 1):
            yield self._segment_of(number, parts)
        if self._shows_progress:
            print(file=sys.stderr)

    def _groups(self) -> Iterator[list[_core.Segment]]:
        """Groups native segments into output segments.

        With timestamps, each segment stays separate. Without them, there is one output segment per clip if the clip
        fits in a window, and otherwise one per window.
        """
        parts: list[_core.Segment] = []
        for item in self._all_events():
            if parts and not self._may_go_on(parts[0], item):
                yield parts
                parts = []
            if isinstance(item, float) and self._shows_progress:
                print(f"\r{item:.0f} of {self.info.duration:.0f} s", end="", file=sys.stderr, flush=True)
            if isinstance(item, _core.Segment) and item.text.strip():
                if self._options.timestamps:
                    yield [item]
                else:
                    parts.append(item)
        if parts:
            yield parts

    def _may_go_on(self, first: _core.Segment, item: Event) -> bool:
        if isinstance(item, _core.Segment) and item.speaker != first.speaker:
            return False
        if (clip := self._clip_around(first)) is None:
            return isinstance(item, _core.Segment) and item.seek == first.seek
        if isinstance(item, _core.Segment):
            return self._clip_around(item) == clip
        return isinstance(item, float) and item < clip[1]

    def _segment_of(self, number: int, parts: list[_core.Segment]) -> Segment:
        first = parts[0]
        start, end = first.start, parts[-1].end
        words = None
        if self._options.word_timestamps:
            words = [
                Word(round(word.start, 3), round(word.end, 3), word.text, word.probability)
                for part in parts
                for word in part.words
            ]
        elif not self._options.timestamps:
            start, end = self._clip_around(first) or (start, end)
        segment = Segment(
            id=number,
            seek=first.seek,
            start=round(start, 3),
            end=round(end, 3),
            text="".join(part.text for part in parts),
            tokens=[token for part in parts for token in part.tokens],
            avg_logprob=first.average_log_probability,
            compression_ratio=first.compression_ratio,
            no_speech_prob=first.no_speech_probability,
            words=words,
            temperature=first.temperature,
        )
        if not first.speaker:
            return segment
        segment.words = [SpeakerWord(**vars(word), speaker=first.speaker) for word in words or ()]
        return SpeakerSegment(**vars(segment), speaker=first.speaker)

    def _clip_around(self, part: _core.Segment) -> tuple[float, float] | None:
        """Returns the times of the one-window clip that contains `part`. Callers match segments to clips by them."""
        for clip in self._options.clips:
            if clip.start <= (part.start + part.end) / 2 < clip.end <= clip.start + _arguments.WINDOW_SECONDS:
                return clip.start, min(clip.end, self.info.duration)
        return None


def _follow(
    work: Work[_core.Transcript], events: "queue.SimpleQueue[Event | None]"
) -> Iterator[Event | _core.Transcript]:
    try:
        while True:
            with suppress(queue.Empty):
                if (item := events.get(timeout=SECONDS_OF_WAIT)) is None:
                    break
                yield item
        yield work.future.result()
    finally:
        work.cancellation.request()
