"""Prints the seconds that CTranslate2's encoder takes for one window in int8, after one warm-up call."""

import argparse
import time

import ctranslate2
import numpy

WINDOW_FRAMES = 3000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("threads", type=int)
    options = parser.parse_args()

    model = ctranslate2.models.Whisper(options.model, device="cpu", compute_type="int8", intra_threads=options.threads)
    mel = numpy.random.default_rng(0).uniform(-1, 1, (1, model.n_mels, WINDOW_FRAMES)).astype(numpy.float32)
    window = ctranslate2.StorageView.from_array(mel)
    model.encode(window)
    start = time.perf_counter()
    model.encode(window)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
