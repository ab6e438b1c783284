"""Transcribing many files on a Ray cluster. It needs `pip install fluister[ray]`."""

from fluister.ray.stage import Transcriber, transcribe

__all__ = ["Transcriber", "transcribe"]
