import threading

import numpy as np
import pytest

from fluister import LiveTranscriber, decode_audio


def text_of(updates):
    return "".join(word.word for update in updates for word in update.committed)


def test_updates_arrive_while_audio_is_being_added(model, data):
    live = LiveTranscriber(model, "en")
    assert live.next(timeout=0) is None
    updates = []
    for piece in np.array_split(decode_audio(data / "sample.opus"), 10):
        live.add(piece[:, np.newaxis])
        updates.append(live.next(timeout=0))
    assert text_of(updates).startswith(" The morning train") and updates[-1].provisional
    live.finish()
    updates += live
    assert text_of(updates).endswith("for the children.") and updates[-1].ends_utterance
    assert live.next() is None


def test_another_thread_can_add_bytes(model, data):
    live = LiveTranscriber(model, "en")
    samples = (decode_audio(data / "word.opus") * 32767).astype("<i2").tobytes()
    threading.Timer(0.3, lambda: (live.add(samples[:101]), live.add(memoryview(samples)[101:]), live.finish())).start()
    assert text_of(live).strip(" .!").lower() == "yes"


def test_misuse_is_refused(model):
    with pytest.raises(ValueError, match="interval"):
        LiveTranscriber(model, interval=0)
    with pytest.raises(ValueError, match="one channel"):
        LiveTranscriber(model).add(np.zeros((100, 2), np.float32))
