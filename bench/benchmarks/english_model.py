"""Writes a small ggml model with openai/whisper's English vocabulary and zero weights, for testing the tokenizer."""

import struct
from collections.abc import Sequence
from pathlib import Path

import whisper

MAGIC = 0x67676D6C
FLOAT32 = 0
WIDTH, HEADS, LAYERS, MEL_BINS = 128, 2, 1, 80
AUDIO_POSITIONS, TEXT_POSITIONS = 1500, 448


def write_english_model(path: Path, vocabulary: Sequence[bytes], vocabulary_size: int) -> None:
    stack = (WIDTH, HEADS, LAYERS)
    dimensions = whisper.ModelDimensions(MEL_BINS, AUDIO_POSITIONS, *stack, vocabulary_size, TEXT_POSITIONS, *stack)
    filters = whisper.audio.mel_filters("cpu", MEL_BINS)
    with path.open("wb") as file:
        file.write(
            _integers(MAGIC, vocabulary_size, AUDIO_POSITIONS, *stack, TEXT_POSITIONS, *stack, MEL_BINS, FLOAT32)
        )
        file.write(_integers(*filters.shape) + filters.numpy().tobytes())
        file.write(_integers(len(vocabulary)) + b"".join(_integers(len(token)) + token for token in vocabulary))
        for name, tensor in whisper.Whisper(dimensions).state_dict().items():
            shape = (*tensor.shape, 1) if ".conv" in name and name.endswith(".bias") else tensor.shape
            file.write(_integers(len(shape), len(name), FLOAT32, *reversed(shape)) + name.encode())
            file.write(bytes(4 * tensor.numel()))


def _integers(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)
