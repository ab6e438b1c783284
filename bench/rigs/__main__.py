"""The command line of bench/run."""

import argparse
import sys

from rigs import (
    accuracy,
    chart,
    compare,
    drop_in,
    encoder,
    formats,
    gpu,
    live,
    mixed,
    parity,
    scaling,
    serve,
    strain,
    tokenizer,
    trust,
    word_times,
)
from rigs.errors import RigError

RIGS = {
    "compare": compare,
    "encoder": encoder,
    "gpu": gpu,
    "mixed": mixed,
    "scaling": scaling,
    "strain": strain,
    "live": live,
    "serve": serve,
    "chart": chart,
    "accuracy": accuracy,
    "trust": trust,
    "word-times": word_times,
    "drop-in": drop_in,
    "parity": parity,
    "tokenizer": tokenizer,
    "formats": formats,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="bench/run", epilog="Exit status: 1 if a check missed, 2 if it could not run."
    )
    commands = parser.add_subparsers(dest="rig", required=True)
    for name, rig in RIGS.items():
        rig.add_options(commands.add_parser(name, help=rig.__doc__, description=rig.__doc__))
    options = parser.parse_args()
    try:
        return 0 if RIGS[options.rig].main(options) else 1
    except (RigError, OSError) as error:
        print(f"bench/run: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
