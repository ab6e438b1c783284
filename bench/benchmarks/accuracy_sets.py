"""The sets of recordings that the accuracy check uses."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.errors import BenchmarkError
from benchmarks.manifest import Clip, read_manifests
from benchmarks.mixtures import speech_over_music, switching_languages
from benchmarks.scoring import UNSPACED_LANGUAGES

MANIFESTS = {
    "english": ("clean.tsv", "other.tsv", "meetings.tsv"),
    "other": ("other.tsv",),
    "languages": ("languages.tsv",),
    "chapters": ("chapters.tsv",),
    "conversations": ("conversations.tsv",),
    "songs": ("songs.tsv",),
    "music": ("music.tsv",),
}
SETS = (*MANIFESTS, "european", "speech-over-music", "switching")


def load_set(name: str, folders: Sequence[Path], work: Path) -> list[Clip]:
    """Joins the manifests of all `folders`. The assembled sets are written into `work`."""

    def listed(other: str) -> list[Clip]:
        paths = [folder / manifest for folder in folders for manifest in MANIFESTS[other]]
        if not any(path.exists() for path in paths):
            raise BenchmarkError(f"the set {name} needs {' or '.join(map(str, paths))}. Choose other sets with --set.")
        return read_manifests(path for path in paths if path.exists())

    if name == "european":
        return [clip for clip in listed("languages") if clip.language not in UNSPACED_LANGUAGES]
    mixtures = work.absolute() / "mixtures"
    if name == "speech-over-music":
        return speech_over_music(listed("other"), listed("music"), mixtures)
    if name == "switching":
        return switching_languages(listed("other") + listed("languages"), mixtures)
    return listed(name)
