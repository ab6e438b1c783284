"""The command line of bench/run."""

import argparse
import sys

from benchmarks import (
    accuracy,
    chart,
    compare,
    drop_in,
    encoder,
    formats,
    gpu,
    live,
    mixed,
    parakeet_parity,
    parity,
    scaling,
    serve,
    shaders,
    speakers,
    strain,
    subtitles,
    tokenizer,
    trust,
    voice_commands,
    word_times,
)
from benchmarks.errors import BenchmarkError

BENCHMARKS = {
    "compare": compare,
    "encoder": encoder,
    "gpu": gpu,
    "shaders": shaders,
    "mixed": mixed,
    "scaling": scaling,
    "strain": strain,
    "live": live,
    "serve": serve,
    "wyoming": voice_commands,
    "chart": chart,
    "accuracy": accuracy,
    "trust": trust,
    "speakers": speakers,
    "subtitles": subtitles,
    "word-times": word_times,
    "drop-in": drop_in,
    "parity": parity,
    "parakeet-parity": parakeet_parity,
    "tokenizer": tokenizer,
    "formats": formats,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="bench/run", epilog="Exit status: 1 if a check failed, 2 if the benchmark could not run."
    )
    commands = parser.add_subparsers(dest="benchmark", required=True)
    for name, benchmark in BENCHMARKS.items():
        benchmark.add_options(commands.add_parser(name, help=benchmark.__doc__, description=benchmark.__doc__))
    options = parser.parse_args()
    try:
        return 0 if BENCHMARKS[options.benchmark].main(options) else 1
    except (BenchmarkError, OSError) as error:
        print(f"bench/run: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
