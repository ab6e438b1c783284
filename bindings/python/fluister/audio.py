"""Decodes audio and video files to samples."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from fluister import _core
from fluister._work import interruptibly, logger

SAMPLING_RATE = 16000

Samples: TypeAlias = NDArray[np.float32]
AudioFile: TypeAlias = str | os.PathLike[str] | bytes | BinaryIO
AudioInput: TypeAlias = AudioFile | NDArray[np.floating]


@overload
def decode_audio(input_file: AudioFile, sampling_rate: int = ..., split_stereo: Literal[False] = ...) -> Samples: ...
@overload
def decode_audio(
    input_file: AudioFile, sampling_rate: int = ..., *, split_stereo: Literal[True]
) -> tuple[Samples, Samples]: ...
def decode_audio(
    input_file: AudioFile, sampling_rate: int = SAMPLING_RATE, split_stereo: bool = False
) -> Samples | tuple[Samples, Samples]:
    """Decodes a path, a file's contents or a binary file object to mono at 16 kHz, or to its first two channels."""
    if sampling_rate != SAMPLING_RATE:
        raise ValueError(f"sampling_rate is {sampling_rate}, but fluister decodes only to {SAMPLING_RATE}.")
    source = _path_or_contents(input_file)

    def decode(cancellation: _core.Cancellation) -> Samples | tuple[Samples, Samples]:
        if not split_stereo:
            return open_audio(source, cancellation).read_all()
        audio = open_audio(source, cancellation, channel=0)
        left = audio.read_all()
        return left, open_audio(source, cancellation, channel=1).read_all() if audio.channels > 1 else left.copy()

    return interruptibly(decode)


def open_audio(
    source: Path | bytes,
    cancellation: _core.Cancellation,
    channel: int | None = None,
    warn: Callable[[str], object] = logger.warning,
) -> _core.Audio:
    if isinstance(source, bytes):
        return _core.open_bytes(source, channel, warn, cancellation)
    return _core.open_file(source, channel, warn, cancellation)


def samples_of(audio: AudioInput) -> Samples:
    """Returns mono float32 samples at 16 kHz. If `audio` already is such an array, it is not copied."""
    return samples_and_losses(audio)[0]


def samples_and_losses(audio: AudioInput) -> tuple[Samples, list[tuple[float, float]]]:
    """Like samples_of(), but also returns the spans of the file that could not be read."""
    if not isinstance(audio, np.ndarray):
        source = _path_or_contents(audio)

        def decode(cancellation: _core.Cancellation) -> tuple[Samples, list[tuple[float, float]]]:
            opened = open_audio(source, cancellation)
            return opened.read_all(), [(span.start, span.end) for span in opened.lost_spans]

        return interruptibly(decode)
    if audio.ndim != 1 or not np.issubdtype(audio.dtype, np.floating):
        raise ValueError(
            f"The audio has the shape {audio.shape} and the type {audio.dtype}. "
            "Give one channel of floats from -1 to 1, at 16 kHz."
        )
    return np.ascontiguousarray(audio, dtype=np.float32), []


def _path_or_contents(file: AudioFile) -> Path | bytes:
    if isinstance(file, str | os.PathLike):
        path = Path(file)
        path.stat()  # Raises FileNotFoundError for a missing file, as callers expect.
        return path
    contents = file.read() if hasattr(file, "read") else file
    if not isinstance(contents, bytes):
        raise TypeError(f"The audio must be a path, bytes or a binary file, but got {type(contents).__name__}.")
    return contents
