"""Runs the fluister program on clips."""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.cache import Json, ResultCache
from benchmarks.manifest import Clip, by_language
from benchmarks.process import Command, run, staged

# Large enough to keep fluister's batches full, and small enough that an interrupted run loses little work.
CLIPS_PER_PROCESS = 200
# openai/whisper's algorithm, without any approximation.
FLOAT32_FLAGS: tuple[str, ...] = (
    "--device",
    "cpu",
    "--precision",
    "float32",
    "--sequential",
    "--no-vad",
    "--padding",
    "full",
)


@dataclass(frozen=True)
class Settings:
    """The options that a transcript depends on."""

    model: str
    beam_size: int = 5
    fallback: bool = True
    flags: tuple[str, ...] = ()  # Empty for the default configuration.
    detects_language: bool = False  # Otherwise the manifest's language is given.

    def search_key(self) -> str:
        """Returns the part of a cache key that covers the search options. It leaves out the model and the flags."""
        return f"beam-{self.beam_size}" + ("" if self.fallback else "-no-fallback")


@dataclass(frozen=True)
class Fluister:
    path: Path
    threads: int

    def command(self, files: Sequence[Path], language: str, settings: Settings) -> Command:
        """Returns a command that writes STEM.json next to each of `files`, which must all be in one folder."""
        return [
            self.path,
            *files,
            *("--model", settings.model, "--language", language, "--beam-size", str(settings.beam_size)),
            *(() if settings.fallback else ("--temperature-increment", "0")),
            *("--threads", str(self.threads), "--format", "json", "--output-dir", files[0].parent, "--quiet"),
            *settings.flags,
        ]

    def transcribe(self, clips: Sequence[Clip], language: str, settings: Settings) -> list[Json]:
        with staged(clips) as files:
            run(self.command(files, language, settings))
            return [read_result(file) for file in files]

    def fill(self, cache: ResultCache, clips: Sequence[Clip], settings: Settings) -> None:
        """Transcribes the clips that `cache` lacks."""
        missing = [clip for clip in clips if cache.get(clip) is None]
        left = len(missing)
        for language, group in ({"auto": missing} if settings.detects_language else by_language(missing)).items():
            for start in range(0, len(group), CLIPS_PER_PROCESS):
                name = (
                    f"{settings.model}, {' '.join(settings.flags) or 'default configuration'}, {settings.search_key()}"
                )
                print(f"{name}: {left} clips to go", file=sys.stderr)
                batch = group[start : start + CLIPS_PER_PROCESS]
                for clip, result in zip(batch, self.transcribe(batch, language, settings), strict=True):
                    cache.put(clip, result)
                left -= len(batch)


def cache_environment(work: Path) -> dict[str, str]:
    """Points FLUISTER_CACHE to a writable folder, so that weights are prepared only once, during the warm-up."""
    folder = work.absolute() / "prepared-weights"
    folder.mkdir(parents=True, exist_ok=True)
    return {"FLUISTER_CACHE": str(folder)}


def read_result(file: Path) -> Json:
    result: Json = json.loads(file.with_suffix(".json").read_bytes())
    return result


def modules_of(program: Path) -> list[Path]:
    return sorted(program.parent.glob("fluister-*.so"))


@contextmanager
def snapshot(path: Path, threads: int) -> Iterator[Fluister]:
    """Yields a copy of the program, so that rebuilding during a long run cannot mix the results of two versions."""
    with tempfile.TemporaryDirectory() as folder:
        for module in modules_of(path):
            shutil.copy2(module, folder)
        yield Fluister(Path(shutil.copy2(path, folder)), threads)
