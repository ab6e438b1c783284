"""A stage for Ray Data."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fluister import _core
from fluister._work import logger
from fluister.audio import open_audio
from fluister.transcribe import WhisperModel

if TYPE_CHECKING:
    from ray.data import Dataset


def transcribe(files: "Dataset", *, actors: int, cpus: int = 4, batch_size: int = 8, **settings: Any) -> "Dataset":
    """Adds Transcriber's columns to `files`, with one model in each actor. `settings` are Transcriber's."""
    from ray.data import ActorPoolStrategy

    # A mistake should stop the caller, and not each actor in turn.
    make_options(settings.get("formats", ()), settings.get("options"))
    return files.map_batches(
        Transcriber,
        fn_constructor_kwargs={"threads": cpus, **settings},
        batch_size=batch_size,
        batch_format="numpy",
        compute=ActorPoolStrategy(size=actors),
        num_cpus=cpus,
    )


def make_options(formats: Sequence[str], given: Mapping[str, Any] | None) -> _core.Options:
    options = _core.Options()
    subtitles = [name for name in formats if _core.is_subtitle_format(name)]
    options.word_timestamps = bool(subtitles)
    for name, value in (given or {}).items():
        if name == "task":
            options.set_task(value)
        else:
            setattr(options, name, value)
    options.validate()
    return options


def output_files(output: str, formats: Sequence[str]) -> list[Path]:
    return [Path(f"{output}.{name}") for name in formats]


class Transcriber:
    """Transcribes the rows of a batch together, on one model.

    A row has a "path" that every node can read, or the file's "bytes", which are not passed on. It gets "text",
    "language", "seconds" and "error", which is empty if all went well. With `formats`, the transcript is also written
    to the row's "output", with each format as an extension. `options` are "task" and the fields of _core.Options.
    """

    def __init__(
        self,
        model: str = "small",
        device: str = "auto",
        threads: int = 0,
        formats: Sequence[str] = (),
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self._formats = formats
        self._options = make_options(formats, options)
        self._model = WhisperModel(model, device, cpu_threads=threads).model

    def __call__(self, batch: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        rows = [dict(zip(batch, values, strict=True)) for values in zip(*batch.values(), strict=True)]
        with ThreadPoolExecutor(self._model.batch_windows) as pool:
            results = list(pool.map(self._transcribe, rows))
        columns = {name: column for name, column in batch.items() if name != "bytes"}
        for name, kind in (("text", object), ("language", object), ("seconds", float), ("error", object)):
            columns[name] = np.array([result[name] for result in results], dtype=kind)
        return columns

    def _transcribe(self, row: Mapping[str, Any]) -> dict[str, object]:
        stop = _core.Cancellation()
        try:
            audio = open_audio(bytes(row["bytes"]) if "bytes" in row else Path(row["path"]), stop)
            transcript = self._model.transcribe(audio, self._options, lambda _: None, logger.info, logger.warning, stop)
            if self._formats:
                self._write(transcript, row["output"])
        except (ValueError, OSError, RuntimeError, MemoryError) as error:
            return {"text": "", "language": "", "seconds": 0.0, "error": str(error)}
        return {"text": transcript.text, "language": transcript.language, "seconds": transcript.duration, "error": ""}

    def _write(self, transcript: _core.Transcript, output: str) -> None:
        """Each file appears whole, so a batch that Ray runs again leaves no trace of its first try."""
        Path(output).parent.mkdir(parents=True, exist_ok=True)
        for name, path in zip(self._formats, output_files(output, self._formats), strict=True):
            _core.write_file(path, transcript.format(name))
