import os
import wave
from pathlib import Path

import pytest

from fluister import WhisperModel, decode_audio

# No result may depend on which device benchmarks fastest.
os.environ.update(
    dict.fromkeys(["FLUISTER_MODULES", "FLUISTER_ONNXRUNTIME", "VK_ICD_FILENAMES", "OCL_ICD_VENDORS"], "none")
)


@pytest.fixture(scope="session")
def data():
    return Path(__file__).parents[2] / "data"


@pytest.fixture(scope="session")
def model():
    return WhisperModel("tiny")


@pytest.fixture
def cut_wav(data, tmp_path):
    """A file whose header claims 9 s, but which holds only 4 s."""
    path = tmp_path / "cut.wav"
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes((decode_audio(data / "sample.opus")[: 9 * 16000] * 32767).astype("<i2").tobytes())
    path.write_bytes(path.read_bytes()[: 44 + 4 * 32000])
    return path
