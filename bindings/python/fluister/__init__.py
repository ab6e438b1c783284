"""Whisper speech-to-text, with faster-whisper's interface."""

from fluister import tokenizer
from fluister._core import version as __version__
from fluister.audio import decode_audio
from fluister.live import LiveTranscriber, LiveUpdate
from fluister.speakers import Diarizer
from fluister.transcribe import BatchedInferencePipeline, WhisperModel
from fluister.utils import available_models, download_model, format_timestamp

__all__ = [
    "BatchedInferencePipeline",
    "Diarizer",
    "LiveTranscriber",
    "LiveUpdate",
    "WhisperModel",
    "__version__",
    "available_models",
    "decode_audio",
    "download_model",
    "format_timestamp",
    "tokenizer",
]
