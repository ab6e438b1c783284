"""Reads, scales and writes the sound that test recordings are assembled from."""

import subprocess
import wave
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Samples: TypeAlias = NDArray[np.float64]

RATE = 16000
SPEECH_LEVEL = 0.05


def at_level(samples: Samples, level: float) -> Samples:
    """Scales the samples to a root mean square of `level`."""
    return samples * (level / max(float(np.sqrt(np.mean(samples**2))), 1e-9))


def read_sound(path: Path) -> Samples:
    command = ["ffmpeg", "-loglevel", "error", "-i", str(path), "-ac", "1", "-ar", str(RATE), "-f", "f64le", "-"]
    return np.frombuffer(subprocess.run(command, capture_output=True, check=True).stdout, "<f8")


def write_wav(path: Path, samples: Samples) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
