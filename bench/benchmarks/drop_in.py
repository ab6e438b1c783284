"""Compares fluister's whisper-cli with whisper.cpp's on every flag and format, to find undocumented differences."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from argparse import ArgumentParser, Namespace
from difflib import unified_diff
from pathlib import Path

from benchmarks.drop_in_cases import CASES, FILES, Case
from benchmarks.options import BUILD, REPOSITORY, built
from benchmarks.output_structure import structure_of_file, structure_of_log, structure_of_text
from benchmarks.process import run, run_for_log
from benchmarks.table import print_table

CLIPS = REPOSITORY / "tests/data"
MANUAL = REPOSITORY / "docs/from-whisper-cpp.md"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("whisper_cli", type=Path, help="the path of whisper.cpp's whisper-cli")
    parser.add_argument("model", type=Path, help="the multilingual tiny model, as a ggml file")
    parser.add_argument("vad_model", type=Path, help="whisper.cpp's Silero VAD model")
    parser.add_argument("--ours", type=Path, default=BUILD / "release/bin/whisper-cli", help="fluister's whisper-cli")
    parser.add_argument("--only", default="", metavar="TEXT", help="run only the cases whose arguments contain TEXT")
    parser.add_argument("--show", action="store_true", help="also print the expected differences")


def main(options: Namespace) -> bool:
    programs = (options.whisper_cli.absolute(), built(options.ours, "release"))
    rows = []
    with tempfile.TemporaryDirectory() as name:
        inputs = Path(name)
        _make_inputs(inputs, options)
        for case in (case for case in CASES if options.only in case.arguments):
            theirs, ours = (_observe(program, case, inputs) for program in programs)
            found = {part for part in theirs | ours if theirs.get(part) != ours.get(part)}
            for part in sorted(found if options.show else found - set(case.differences)):
                print(case.arguments, part, sep=": ")
                print(
                    *unified_diff(theirs.get(part, []), ours.get(part, []), "theirs", "ours", n=1, lineterm=""),
                    sep="\n",
                )
            status = "as expected" if found == set(case.differences) else "FAIL"
            rows.append([case.arguments, ", ".join(sorted(found)), status])
    print_table(["Arguments", "Differences", "Result"], rows)

    used = {word for case in CASES for word in shlex.split(case.arguments)}
    their_flags, our_flags = (flags_in_help(run_for_log([program, "--help"], {})) for program in programs)
    gaps = {
        "Flags without a case": [names[-1] for names in their_flags if used.isdisjoint(names)],
        "Flags that fluister lacks": [names[-1] for names in their_flags if names not in our_flags],
        "Not in the manual": undocumented_topics(MANUAL.read_text(encoding="utf-8")),
    }
    print(f"\n{len(rows)} cases, {len(their_flags)} flags")
    for title, names in gaps.items():
        print(f"{title}: {', '.join(names) or 'none'}")
    return all(row[-1] != "FAIL" for row in rows) and not any(gaps.values())


def undocumented_topics(manual: str) -> list[str]:
    """Returns the topics of expected differences that have neither a table row nor a heading in `manual`."""
    topics = {topic for case in CASES for topic in case.differences.values()}
    return sorted(topic for topic in topics if f"| {topic} |" not in manual and f"# {topic}\n" not in manual)


def flags_in_help(text: str) -> list[list[str]]:
    """Returns the short and the long name of each flag in a --help text."""
    lines = re.finditer(r"^ +(-[\w-]+)(?: {1,2}[A-Z_]+)?,? *(--[\w-]+)?", text, re.MULTILINE)
    return [[name for name in line.groups() if name] for line in lines]


def _make_inputs(folder: Path, options: Namespace) -> None:
    def convert(clip: str, name: str, *flags: str) -> None:
        run(["ffmpeg", "-loglevel", "error", "-i", CLIPS / clip, "-ar", "16000", *flags, folder / name])

    for name in ("a.wav", "b.mp3", "c.flac", "d.ogg"):
        convert("sample.opus", name)
    convert("sample.opus", "left.wav", "-af", "pan=stereo|c0=c0|c1=0.1*c0")
    convert("dutch.opus", "nl.wav")
    for name, text in FILES.items():
        (folder / name).write_text(text, encoding="utf-8")
    (folder / "m.bin").symlink_to(options.model.absolute())
    (folder / "vad.bin").symlink_to(options.vad_model.absolute())


def _observe(program: Path, case: Case, inputs: Path) -> dict[str, list[str]]:
    """Runs one case, and returns the exit code and the structure of each stream and output file."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(inputs, Path(name, "run"), symlinks=True))
        arguments = shlex.split(case.arguments)
        # Without this variable, ggml starts a debugger when it aborts.
        environment = os.environ | {"GGML_NO_BACKTRACE": "1"}
        common = [] if case.arguments.startswith("@") else ["-m", "m.bin", "-t", "1"]
        with (folder / "a.wav").open("rb") as audio:
            done = subprocess.run(
                [program, *common, *arguments], cwd=folder, stdin=audio, capture_output=True, env=environment
            )
        log = done.stderr.decode(errors="replace")
        seen = {
            "exit": [str(done.returncode)],
            "stdout": structure_of_text(done.stdout.decode()),
            "stderr": structure_of_log(log),
            "warning": re.findall(r"^warning: .*", log, re.MULTILINE),
        }
        made = (path for path in folder.glob("[!.]*") if not (inputs / path.name).exists())
        return seen | {path.name: structure_of_file(path.name, path.read_bytes().decode()) for path in made}
