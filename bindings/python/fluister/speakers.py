"""Speaker diarization: who speaks when."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fluister import _core
from fluister._work import interruptibly, logger
from fluister.audio import AudioInput, samples_of


@dataclass
class SpeakerTurn:
    start: float
    end: float
    speaker: str


class Diarizer:
    """The speaker models and their settings. Pass it to transcribe() as `diarize`. Threads may share one."""

    def __init__(
        self,
        speakers: int | tuple[int, int] | None = None,
        *,
        names: Sequence[str] = (),
        voices: Mapping[str, AudioInput] | None = None,
        speaker_model: str | os.PathLike[str] | None = None,
        cpu_threads: int = 0,
        download_root: str | os.PathLike[str] | None = None,
        local_files_only: bool = False,
    ) -> None:
        """`speakers` is their number, or its lowest and highest value. `voices` maps names to samples of speech.

        `names` are for the speakers who match no voice, in order of appearance.
        """
        if isinstance(names, str):
            raise TypeError("names must be a list of names, not one string.")
        self._options = options = _core.DiarizeOptions()
        if speakers is not None:
            options.min_speakers, options.max_speakers = (speakers, speakers) if isinstance(speakers, int) else speakers
        options.names = list(names)
        options.validate()
        self._model = interruptibly(
            lambda stop: _core.SpeakerModel(
                speaker_model, cpu_threads, download_root, local_files_only, logger.info, logger.warning, stop
            )
        )
        options.voices = [self._learn(name, sample) for name, sample in (voices or {}).items()]

    def turns(self, audio: AudioInput) -> list[SpeakerTurn]:
        """Finds who speaks when, without transcribing. The turns are sorted by their start, and can overlap."""
        source = _core.view_samples(samples_of(audio))
        found = interruptibly(lambda stop: self._model.diarize(source, self._options, stop))
        return [SpeakerTurn(turn.start, turn.end, turn.speaker) for turn in found]

    def _learn(self, name: str, sample: AudioInput) -> _core.Voice:
        source = _core.view_samples(samples_of(sample))
        return interruptibly(lambda stop: self._model.learn_voice(name, source, stop))


def turn_on_diarization(options: _core.Options, diarizer: Diarizer) -> None:
    options.speaker_model, options.speakers = diarizer._model, diarizer._options
    options.word_timestamps = True
