"""Times the encoders of fluister and other engines on one full window, at four model sizes."""

import json
import re
import sys
import tempfile
import wave
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from benchmarks.engines import convert_for_ctranslate2, environment, instruction_set_flags
from benchmarks.errors import BenchmarkError
from benchmarks.manifest import Clip
from benchmarks.options import add_program_options, add_work_option, built, positive
from benchmarks.process import Command, describe_machine, measure, run, run_for_log, staged
from benchmarks.program import Fluister, Settings
from benchmarks.random_model import SHAPES, random_model
from benchmarks.table import print_table

ENCODER, WITH_PROJECTION = "encoder", "encoder and cross projection"
FLUISTER = "fluister"
SAMPLE_RATE, WINDOW_SECONDS = 16000, 30

Times = Mapping[str, float]  # Seconds per window, keyed by ENCODER or WITH_PROJECTION.


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--shape", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--rounds", type=positive, default=3, help="default: %(default)s")
    parser.add_argument("--avx2", action="store_true", help="limit fluister and CTranslate2 to AVX2")
    parser.add_argument("--whisper-cpp", type=Path, metavar="PROGRAM", help="the path of whisper-cli, to time it too")
    parser.add_argument(
        "--memory",
        type=Path,
        metavar="RECORDING",
        help="instead of timing, measure fluister's peak memory on this recording, with an empty cache",
    )
    add_program_options(parser)
    add_work_option(parser)


def main(options: Namespace) -> bool:
    fluister = Fluister(built(options.fluister, "release"), options.threads)
    if options.memory:
        if not options.memory.is_file():
            raise BenchmarkError(f"--memory needs a recording, but {options.memory} is not a file.")
        title = f"{options.memory.name}: a first run, at temperature 0 only"
        header = ["Shape", "Peak memory, MB", "Time, s"]
        rows = [_first_run(fluister, shape, options) for shape in options.shape]
    else:
        title = f"One full window, best of {options.rounds}"
        header = ["Shape", "Work", "fluister, s", "Other engine", "Its time, s", "Speed"]
        rows = [[shape, *row] for shape in options.shape for row in summarize(_time_shape(fluister, shape, options))]
    print(
        f"{title}, random weights\n{describe_machine(options.threads)}{', limited to AVX2' if options.avx2 else ''}\n"
    )
    print_table(header, rows)
    return True


def summarize(rounds: Mapping[str, Sequence[Times]]) -> list[list[str]]:
    """Compares each other engine's fastest round with fluister's fastest round on the same work."""
    rows = []
    for other in (name for name in rounds if name != FLUISTER):
        for work in rounds[other][0]:
            ours, theirs = (min(times[work] for times in rounds[name]) for name in (FLUISTER, other))
            rows.append([work, f"{ours:.3f}", other, f"{theirs:.3f}", f"{theirs / ours:.2f}x"])
    return rows


def read_fluister_times(report: str) -> Times:
    stages = {
        stage["name"]: stage["seconds"] / stage["runs"] for stage in json.loads(report)["stages"] if stage["runs"]
    }
    if missing := {"encode", "project"} - stages.keys():
        raise BenchmarkError(
            f"fluister bench did not run the stage {min(missing)!r}. Build the program from this checkout."
        )
    return {ENCODER: stages["encode"], WITH_PROJECTION: stages["encode"] + stages["project"]}


def read_whisper_cpp_times(log: str) -> Times:
    found = re.search(r"encode time =.*\(\s*([\d.]+) ms per run\)", log)
    if not found:
        raise BenchmarkError("whisper.cpp printed no encode time. Give --whisper-cpp the path of whisper-cli.")
    return {WITH_PROJECTION: float(found[1]) / 1000}


def _time_shape(fluister: Fluister, shape: str, options: Namespace) -> dict[str, list[Times]]:
    timers = _timers(fluister, random_model(shape, options.work), options)
    rounds: dict[str, list[Times]] = {name: [] for name in timers}
    for number in range(1, options.rounds + 1):
        for name, timer in timers.items():
            rounds[name].append(timer())
            figures = "; ".join(f"{work} {seconds:.3f} s" for work, seconds in rounds[name][-1].items())
            print(f"{shape}, round {number} of {options.rounds}: {name}, {figures}", file=sys.stderr)
    return rounds


def _timers(fluister: Fluister, model: Path, options: Namespace) -> dict[str, Callable[[], Times]]:
    threads, variables = str(options.threads), environment(options)
    bench: Command = [fluister.path, "bench", "-m", model, "-t", threads, "--json", *instruction_set_flags(options)]
    script = Path(__file__).with_name("time_ctranslate2_encoder.py")
    ctranslate2: Command = [
        sys.executable,
        "-P",
        script,
        convert_for_ctranslate2(model, model.name, options.work),
        threads,
    ]
    timers: dict[str, Callable[[], Times]] = {
        FLUISTER: lambda: read_fluister_times(run(bench, environment=variables)),
        f"CTranslate2 {version('ctranslate2')}, int8": lambda: {
            ENCODER: float(run(ctranslate2, environment=variables))
        },
    }
    if options.whisper_cpp:
        # Detecting the language encodes one window, and decodes a single token.
        detect = [
            options.whisper_cpp.absolute(),
            "--model",
            ggml_file(fluister.path, model, "f16"),
            "--detect-language",
        ]
        detect += ["--no-gpu", "--threads", threads, silent_window(options.work)]
        timers["whisper.cpp, f16"] = lambda: read_whisper_cpp_times(run_for_log(detect, variables))
    return timers


def ggml_file(program: Path, model: Path, kind: str) -> Path:
    file = Path(f"{model}-{kind}.bin")
    if not file.exists():
        run([program, "convert", model, "--to", f"ggml:{kind}", "--output", file])
    return file


def silent_window(work: Path, seconds: int = WINDOW_SECONDS) -> Path:
    file = work / f"silence-{seconds}.wav"
    with wave.open(str(file), "wb") as sound:
        sound.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        sound.writeframes(bytes(2 * SAMPLE_RATE * seconds))
    return file


def _first_run(fluister: Fluister, shape: str, options: Namespace) -> list[str]:
    settings = Settings(str(random_model(shape, options.work)), fallback=False, flags=instruction_set_flags(options))
    recording = Clip(options.memory.absolute(), 0, "en", "")
    with tempfile.TemporaryDirectory(dir=options.work) as cache, staged([recording]) as files:
        cost = measure(fluister.command(files, recording.language, settings), {"FLUISTER_CACHE": cache})
    print(f"{shape}: {cost.peak_bytes / 1e6:.0f} MB", file=sys.stderr)
    return [shape, f"{cost.peak_bytes / 1e6:.0f}", f"{cost.seconds:.1f}"]
