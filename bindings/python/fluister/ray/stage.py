"""A stage for Ray Data."""

import json
from collections.abc import Callable, Mapping, Sequence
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

# The columns added to each row. Lists are stored as text, because Ray cannot infer the type of a column of empty lists.
_BLANK_RESULT = {
    "text": "",
    "language": "",
    "seconds": 0.0,
    "status": "",
    "lost_spans": "[]",
    "warnings": "",
    "error": "",
}


def transcribe(files: "Dataset", *, actors: int, cpus: int = 4, batch_size: int = 8, **settings: Any) -> "Dataset":
    """Adds Transcriber's columns to `files`, with one model in each actor. `settings` are passed to Transcriber."""
    from ray.data import ActorPoolStrategy

    # Validate the options now, so that a mistake fails once in the caller instead of in every actor.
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

    Each input row needs either a "path" that every node can read, or the file's "bytes". The "bytes" column is dropped
    from the output. `options` may contain "task" and the fields of _core.Options.

    The stage adds the columns "text", "language", "seconds", "status" ("done", "incomplete" or "failed"), "lost_spans"
    (JSON with the start and end of each part that could not be read), "warnings" and "error". The last two are empty
    if nothing went wrong.

    With `formats`, the transcript is also written to the path in the row's "output", with each format's extension
    appended. An existing file is kept as a backup, unless it is fluister's unedited transcript of the same audio or
    `overwrite` is set. With `resume`, a file that may be an edited transcript of this row's audio is left alone.
    """

    def __init__(
        self,
        model: str = "small",
        device: str = "auto",
        threads: int = 0,
        formats: Sequence[str] = (),
        options: Mapping[str, Any] | None = None,
        overwrite: bool = False,
        resume: bool = False,
    ) -> None:
        self._overwrite = overwrite
        self._resume = resume
        self._formats = formats
        self._options = make_options(formats, options)
        self._model = WhisperModel(model, device, cpu_threads=threads).model

    def __call__(self, batch: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        rows = [dict(zip(batch, values, strict=True)) for values in zip(*batch.values(), strict=True)]
        with ThreadPoolExecutor(self._model.batch_windows) as pool:
            results = list(pool.map(self._transcribe, rows))
        columns = {name: column for name, column in batch.items() if name != "bytes"}
        for name, blank in _BLANK_RESULT.items():
            values = [result.get(name, blank) for result in results]
            columns[name] = np.array(values, dtype=float if isinstance(blank, float) else object)
        return columns

    def _transcribe(self, row: Mapping[str, Any]) -> dict[str, object]:
        stop = _core.Cancellation()
        warnings: list[str] = []

        def warn(message: str) -> None:
            logger.warning(message)
            warnings.append(message)

        try:
            file = bytes(row["bytes"]) if "bytes" in row else Path(row["path"])
            source = _core.Provenance(file if isinstance(file, Path) else None, self._options.clips)
            audio = source.watch(open_audio(file, stop, warn=warn))
            transcript = self._model.transcribe(audio, self._options, lambda _: None, logger.info, warn, stop)
            if self._formats:
                self._write(transcript, source, row["output"], warn)
        except (ValueError, OSError, RuntimeError, MemoryError) as error:
            return {"status": "failed", "warnings": "\n".join(warnings), "error": str(error)}
        return {
            "text": transcript.text,
            "language": transcript.language,
            "seconds": transcript.duration,
            "status": "incomplete" if transcript.lost_spans else "done",
            "lost_spans": json.dumps([[span.start, span.end] for span in transcript.lost_spans]),
            "warnings": "\n".join(warnings),
        }

    def _write(
        self, transcript: _core.Transcript, source: _core.Provenance, output: str, warn: Callable[[str], None]
    ) -> None:
        """Writes each file atomically, so that a batch that Ray retries leaves no partial files behind."""
        Path(output).parent.mkdir(parents=True, exist_ok=True)
        for name, path in zip(self._formats, output_files(output, self._formats), strict=True):
            if not (self._resume and _core.inspect_output(path, source).may_be_corrected):
                _core.save_output(
                    path, transcript.format(name), source, self._overwrite, not transcript.lost_spans, warn
                )
