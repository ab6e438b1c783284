import json
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

from benchmarks import compare, encoder, scaling, scoring
from benchmarks.__main__ import main
from benchmarks.process import Cost, run

# A fake fluister. Its "recordings" are text files of the form "exact transcript|default transcript". The first is for
# full padding.
FAKE_PROGRAM = """\
import itertools, json, os, sys
from pathlib import Path
if "--version" in sys.argv:
    sys.exit()
files = [Path(name) for name in itertools.takewhile(lambda word: not word.startswith("--"), sys.argv[1:])]
precision = "exact" if "full" in sys.argv else "default"
for file in files:
    if file.read_text() == "broken":
        sys.exit("cannot decode " + file.name)
    text = file.read_text().split("|")[precision != "exact"]
    folder = Path(sys.argv[sys.argv.index("--output-dir") + 1])
    segment = {"text": text.replace("THREADS", sys.argv[sys.argv.index("--threads") + 1]), "start": 0, "end": 1}
    result = {"text": text, "duration": len(text), "segments": [segment], "language": "nl" if "een" in text else "en"}
    (folder / (file.stem + ".json")).write_text(json.dumps(result))
with open(LOG, "a") as log:
    flags = " ".join(sys.argv[sys.argv.index("--quiet") + 1 :])
    facts = {"flags": flags, "cache": os.environ.get("FLUISTER_CACHE"), "cpus": len(os.sched_getaffinity(0))}
    print(json.dumps({"summary": f"{precision} {len(files)}", **facts}), file=log)
"""


class Workspace:
    def __init__(self, folder, monkeypatch):
        self.folder, self._monkeypatch = folder, monkeypatch
        self.program, self._log = folder / "program", folder / "log"
        self.build("first")

    def build(self, version):
        self.program.write_text(f"#!{sys.executable}\n# {version}\nLOG = {str(self._log)!r}\n{FAKE_PROGRAM}")
        self.program.chmod(0o755)

    def manifest(self, name, rows):
        """Each row is (contents, seconds, language, transcript). All files get the same stem, in separate folders."""
        lines = ["file\tseconds\tlanguage\ttranscript"]
        for index, (contents, *fields) in enumerate(rows):
            file = Path(f"{name}-{index}", "clip.wav")
            (self.folder / file.parent).mkdir(exist_ok=True)
            (self.folder / file).write_text(contents)
            lines.append("\t".join(map(str, [file, *fields])))
        (self.folder / name).write_text("\n".join(lines) + "\n")
        return self.folder / name

    def run(self, *arguments):
        self._log.write_text("")
        self._monkeypatch.setattr(sys, "argv", ["run", *map(str, arguments), "--fluister", str(self.program)])
        return main()

    def processes(self, fact="summary"):
        """Returns `fact` for each fluister process of the last run. A summary is the precision and the file count."""
        return [json.loads(line)[fact] for line in self._log.read_text().splitlines()]


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    return Workspace(tmp_path, monkeypatch)


@pytest.fixture(autouse=True)
def without_gnu_time_and_ffmpeg(monkeypatch):
    def measure(command, environment):
        run(command, environment=environment)
        return Cost(1, 10**6)

    for benchmark in (compare, encoder, scaling):
        monkeypatch.setattr(benchmark, "measure", measure)
    for benchmark in (compare, scaling):
        monkeypatch.setattr(benchmark, "warm_up_clip", nullcontext)


@pytest.fixture(autouse=True)
def normalizer_without_torch(monkeypatch):
    monkeypatch.setattr(scoring, "whisper_normalizer", lambda language: str.lower)
