"""Manifests: UTF-8 tables of recordings, tab-separated and without quoting."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.errors import BenchmarkError

COLUMNS = ("file", "seconds", "language", "transcript")


@dataclass(frozen=True)
class Passage:
    end: float
    language: str


@dataclass(frozen=True)
class Clip:
    path: Path
    seconds: float
    language: str
    transcript: str
    passages: tuple[Passage, ...] = ()  # Only if the language changes.

    def language_at(self, seconds: float) -> str:
        if not self.passages:
            return self.language
        return next((passage for passage in self.passages if seconds < passage.end), self.passages[-1]).language


def read_manifest(manifest: Path) -> list[Clip]:
    with manifest.open(encoding="utf-8-sig", newline="") as lines:
        rows = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")
        if missing := [name for name in COLUMNS if name not in (rows.fieldnames or ())]:
            raise BenchmarkError(f"{manifest} has no column {missing[0]!r}. It needs: {', '.join(COLUMNS)}.")
        clips = [_clip(row, manifest, rows.line_num) for row in rows]
    if not clips:
        raise BenchmarkError(f"{manifest} lists no recordings.")
    return clips


def read_manifests(manifests: Iterable[Path]) -> list[Clip]:
    return [clip for manifest in manifests for clip in read_manifest(manifest)]


def spread(clips: Sequence[Clip], count: int) -> list[Clip]:
    """Returns `count` evenly spaced clips, or all clips if there are fewer."""
    count = min(count, len(clips))
    return [clips[index * len(clips) // count] for index in range(count)]


def by_language(clips: Iterable[Clip]) -> dict[str, list[Clip]]:
    groups: dict[str, list[Clip]] = {}
    for clip in clips:
        groups.setdefault(clip.language, []).append(clip)
    return groups


def _clip(row: dict[str, str], manifest: Path, line: int) -> Clip:
    path = (manifest.parent / row["file"]).absolute()
    if not path.is_file():
        raise BenchmarkError(f"{manifest}, line {line}: {path} is not a file. Paths are relative to the manifest.")
    try:
        seconds = float(row["seconds"])
    except ValueError:
        raise BenchmarkError(f"{manifest}, line {line}: seconds is {row['seconds']!r}, not a number.") from None
    return Clip(path, seconds, row["language"], row["transcript"])
