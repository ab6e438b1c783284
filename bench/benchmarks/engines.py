"""The command lines that run fluister and the engines that it is compared with."""

import shlex
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from benchmarks.errors import BenchmarkError
from benchmarks.models import model_folder
from benchmarks.options import built
from benchmarks.process import Command, run
from benchmarks.program import Fluister, Settings, cache_environment, read_result

OTHER_ENGINES = ("faster-whisper-batched", "faster-whisper", "whisper.cpp")
BATCH_SIZE = 8
AVX2_ENVIRONMENT = {"CT2_FORCE_CPU_ISA": "AVX2", "ONEDNN_MAX_CPU_ISA": "AVX2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}


@dataclass(frozen=True)
class Engine:
    name: str
    version: str
    command: Callable[[Sequence[Path], str], Command]  # Takes the files and their common language.
    read_text: Callable[[Path], str]  # Returns the transcript that the command wrote for a file.
    is_fluister: bool = False


def choose_engines(options: Namespace) -> list[Engine]:
    """Returns fluister's default configuration, then its other configurations, then the other engines."""
    others = options.other_engines
    if others is None:
        wants_whisper_cpp = options.whisper_cpp or options.whisper_cpp_model
        others = [name for name in OTHER_ENGINES if name != "whisper.cpp" or wants_whisper_cpp]
    engines = [_fluister(flags, options) for flags in dict.fromkeys([(), *options.flags])]
    if "whisper.cpp" in others:
        engines += [whisper_cpp(model, options) for model in options.whisper_cpp_model or [None]]
    if "faster-whisper-batched" in others:
        engines.append(faster_whisper(BATCH_SIZE, options))
    if "faster-whisper" in others:
        engines.append(faster_whisper(1, options))
    return engines


def environment(options: Namespace) -> dict[str, str]:
    # Batched faster-whisper runs its VAD on ONNX Runtime, which sends telemetry by default.
    common = {"OMP_NUM_THREADS": str(options.threads), "ORT_DISABLE_TELEMETRY": "1"} | cache_environment(options.work)
    return common | AVX2_ENVIRONMENT if options.avx2 else common


def instruction_set_flags(options: Namespace) -> tuple[str, ...]:
    return ("--instruction-set", "avx2") if options.avx2 else ()


def _fluister(flags: tuple[str, ...], options: Namespace) -> Engine:
    program = Fluister(built(options.fluister, "release"), options.threads)
    settings = Settings(options.model, options.beam_size, flags=flags + instruction_set_flags(options))
    return Engine(
        shlex.join(["fluister", *flags]),
        run([program.path, "--version"]).strip(),
        lambda files, language: program.command(files, language, settings),
        lambda file: read_result(file)["text"],
        is_fluister=True,
    )


def whisper_cpp(model: Path | None, options: Namespace) -> Engine:
    if not (options.whisper_cpp and model):
        raise BenchmarkError("whisper.cpp needs both --whisper-cpp and --whisper-cpp-model.")
    program = options.whisper_cpp.absolute()
    command = [program, "--model", model, "--threads", str(options.threads), "--beam-size", str(options.beam_size)]
    return Engine(
        f"whisper.cpp, {model.name}",
        run([program, "--version"]).strip() + (" (its build decides its instruction set)" if options.avx2 else ""),
        lambda files, language: [*command, "--no-gpu", "--no-prints", "--output-txt", "--language", language, *files],
        _read_text_file,
    )


def faster_whisper(batch_size: int, options: Namespace) -> Engine:
    command = [
        *(sys.executable, "-P", Path(__file__).with_name("run_faster_whisper.py")),
        *("--model", options.ctranslate2_model or convert_for_ctranslate2(options.model, options.model, options.work)),
        *("--threads", str(options.threads), "--beam-size", str(options.beam_size), "--batch-size", str(batch_size)),
    ]
    return Engine(
        "faster-whisper, int8" + (f", batch {batch_size}" if batch_size > 1 else ""),
        f"faster-whisper {version('faster-whisper')} with CTranslate2 {version('ctranslate2')}",
        lambda files, language: [*command, "--language", language, *files],
        _read_text_file,
    )


def _read_text_file(file: Path) -> str:
    output = Path(f"{file}.txt")
    if not output.exists():
        raise BenchmarkError(
            f"an engine wrote no transcript of {file.resolve()}. Convert the file to FLAC, or leave that engine out."
        )
    return output.read_text(encoding="utf-8", errors="replace")


def convert_for_ctranslate2(model: str | Path, name: str, work: Path) -> Path:
    """Converts the model to int8, caches the result under `name`, and returns its folder."""
    folder = work / f"ctranslate2-{version('ctranslate2')}" / f"int8-{quote(name, safe='')}"
    if not folder.exists():
        print(f"Converting {model} for CTranslate2, into {folder}", file=sys.stderr)
        unfinished = Path(f"{folder}.partial")
        converter = [sys.executable, "-m", "ctranslate2.converters.transformers", "--force", "--quantization", "int8"]
        copies = ["--copy_files", "tokenizer.json", "preprocessor_config.json"]
        run([*converter, "--model", model_folder(str(model)), "--output_dir", unfinished, *copies])
        unfinished.rename(folder)
    return folder
