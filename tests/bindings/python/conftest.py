import os
from pathlib import Path

import pytest

from fluister import WhisperModel

# No result may depend on which device wins a timing.
os.environ.update(
    dict.fromkeys(["FLUISTER_MODULES", "FLUISTER_ONNXRUNTIME", "VK_ICD_FILENAMES", "OCL_ICD_VENDORS"], "none")
)


@pytest.fixture(scope="session")
def data():
    return Path(__file__).parents[2] / "data"


@pytest.fixture(scope="session")
def model():
    return WhisperModel("tiny")
