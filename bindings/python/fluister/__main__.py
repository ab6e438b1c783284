"""The `fluister` command. It runs the native program that is bundled in this package's folder."""

import os
import signal
import subprocess
import sys
from pathlib import Path


def main() -> None:
    program = str(Path(__file__).with_name("fluister.exe" if sys.platform == "win32" else "fluister"))
    if sys.platform != "win32":
        os.execv(program, [program, *sys.argv[1:]])
    # Windows has no exec. The child process also receives Ctrl-C, so ignore it here and pass on the child's exit code.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call([program, *sys.argv[1:]]))


if __name__ == "__main__":
    main()
