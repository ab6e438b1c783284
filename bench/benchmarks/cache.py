"""An on-disk cache of results, with one file per clip, so that an interrupted run can resume."""

import hashlib
import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

from benchmarks.manifest import Clip

Json = dict[str, Any]


def file_hash(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()[:16]


class ResultCache:
    """`key` must name everything a result depends on, apart from the clip's bytes and language."""

    def __init__(self, work: Path, *key: str) -> None:
        self._folder = work.joinpath(*(quote(part, safe="") for part in key))

    def get(self, clip: Clip) -> Json | None:
        path = self._path(clip)
        return json.loads(path.read_bytes()) if path.exists() else None

    def put(self, clip: Clip, result: Json) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        path = self._path(clip)
        unfinished = path.with_suffix(".partial")
        unfinished.write_text(json.dumps(result))
        unfinished.replace(path)

    def _path(self, clip: Clip) -> Path:
        return self._folder / f"{file_hash(clip.path)}-{quote(clip.language, safe='')}.json"
