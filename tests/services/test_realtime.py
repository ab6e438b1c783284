"""OpenAI's Realtime transcription, through the openai package."""

import base64
import json
from contextlib import contextmanager

import openai
import pytest
from harness import DUTCH, SAMPLE, WORD, Server, ffmpeg, has_the_sample, raw_samples, words_of
from openai.types.realtime import RealtimeServerEvent
from pydantic import TypeAdapter
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

COMPLETED = "conversation.item.input_audio_transcription.completed"
EVENT = TypeAdapter(RealtimeServerEvent)


def client_of(server, key="none"):
    return openai.OpenAI(base_url=f"{server.address}/v1", api_key=key)


@contextmanager
def session(server, **settings):
    with client_of(server).realtime.connect(extra_query={"intent": "transcription"}) as connection:
        connection.session.update(session={"type": "transcription", "audio": {"input": settings}})
        assert read_until(connection, "session.updated")[0].type == "session.created"
        yield connection


def read_until(connection, kind):
    """Each event must have all the fields that the package's types require."""
    events = [EVENT.validate_json(connection.recv_bytes())]
    while events[-1].type not in (kind, "error"):
        events.append(EVENT.validate_json(connection.recv_bytes()))
    return events


def append(connection, samples):
    for start in range(0, len(samples), 4801):
        connection.input_audio_buffer.append(audio=base64.b64encode(samples[start : start + 4801]).decode())


def test_a_commit_ends_an_item_whose_deltas_add_up(server):
    with session(server, turn_detection=None, transcription={"model": "gpt-4o-transcribe"}) as connection:
        append(connection, raw_samples(DUTCH, 24_000)[:20_000])
        connection.input_audio_buffer.clear()
        read_until(connection, "input_audio_buffer.cleared")
        append(connection, raw_samples(SAMPLE, 24_000))
        connection.input_audio_buffer.commit()
        *before, done = read_until(connection, COMPLETED)
        assert has_the_sample(words_of(done.transcript)) and [one.code for one in done.languages] == ["en"]
        assert "".join(event.delta for event in before if event.type.endswith("delta")) == done.transcript
        assert done.usage.seconds == pytest.approx(len(raw_samples(SAMPLE)) / 32_000, abs=0.02)

        connection.input_audio_buffer.commit(event_id="mine")
        error = read_until(connection, COMPLETED)[-1].error
        assert (error.code, error.event_id) == ("input_audio_buffer_commit_empty", "mine")
        append(connection, raw_samples(WORD, 24_000))
        connection.input_audio_buffer.commit()
        events = read_until(connection, COMPLETED)
        committed = next(event for event in events if event.type == "input_audio_buffer.committed")
        assert (committed.previous_item_id, words_of(events[-1].transcript)) == (done.item_id, ["yes"])


@pytest.mark.parametrize(
    ("name", "encoding", "rate"), [("pcm", "s16le", 24_000), ("pcmu", "mulaw", 8000), ("pcma", "alaw", 8000)]
)
def test_a_pause_ends_a_turn(server, tmp_path, name, encoding, rate):
    ffmpeg("-i", SAMPLE, "-af", "adelay=2000,apad=pad_dur=3", tmp_path / "a.wav")
    settings = {
        "format": {"type": f"audio/{name}"},
        "transcription": {"language": "en"},
        "turn_detection": {"type": "server_vad", "silence_duration_ms": 1000},
    }
    with client_of(server).realtime.connect(model="whisper-1") as connection:
        connection.session.update(session={"type": "transcription", "audio": {"input": settings}})
        while connection.recv().type != "session.updated":
            pass
        append(connection, raw_samples(tmp_path / "a.wav", rate, encoding))
        events = {event.type.rpartition(".")[2]: event for event in read_until(connection, COMPLETED)}
    assert list(events) == ["speech_started", "delta", "speech_stopped", "committed", "added", "done", "completed"]
    assert 1500 < events["speech_started"].audio_start_ms < 2500 < 11_000 < events["speech_stopped"].audio_end_ms
    assert has_the_sample(words_of(events["completed"].transcript))


def test_audio_that_comes_at_once_keeps_its_turns_and_their_languages(server):
    pause = bytes(2 * 48_000)
    with session(server, turn_detection={"type": "server_vad", "silence_duration_ms": 1200}) as connection:
        append(connection, b"".join(raw_samples(clip, 24_000) + pause for clip in (SAMPLE, WORD, WORD, DUTCH)))
        connection.input_audio_buffer.clear()
        items = [event for event in read_until(connection, "input_audio_buffer.cleared") if event.type == COMPLETED]
    assert [item.languages[0].code for item in items] == ["en", "en", "en", "nl"]
    assert has_the_sample(words_of(items[0].transcript))
    assert words_of(items[1].transcript) == words_of(items[2].transcript) == ["yes"]


def test_an_update_does_not_cut_the_speech(server):
    samples = raw_samples(SAMPLE, 24_000)
    with session(server, turn_detection={"type": "server_vad", "silence_duration_ms": 2000}) as connection:
        append(connection, samples[:52_800])
        changed = {"transcription": {"model": "whisper-1", "prompt": "A walk."}}
        connection.session.update(session={"type": "transcription", "audio": {"input": changed}})
        append(connection, samples[52_800:])
        connection.input_audio_buffer.commit()
        assert has_the_sample(words_of(read_until(connection, COMPLETED)[-1].transcript))


def test_the_beta_interface_works(server):
    # The package's beta interface would choose wss by itself.
    client = client_of(server).with_options(websocket_base_url=f"ws://127.0.0.1:{server.port}/v1")
    with client.beta.realtime.connect(model="gpt-4o-realtime-preview") as connection:
        connection.transcription_session.update(session={"input_audio_format": "pcm16", "turn_detection": None})
        append(connection, raw_samples(WORD, 24_000))
        connection.input_audio_buffer.commit()
        events = {}
        while COMPLETED not in events and "error" not in events:
            event = connection.recv()
            events[event.type] = event
    assert events["transcription_session.updated"].session.input_audio_format == "pcm16"
    assert "conversation.item.created" in events and words_of(events[COMPLETED].transcript) == ["yes"]


def test_a_bad_event_gets_an_error_and_changes_nothing(server):
    def update(**settings):
        return json.dumps({"type": "session.update", "session": {"audio": {"input": settings}}})

    cases = {
        "{": "not valid",
        "[" * 10**6: "too many values",
        "{}": "'type' not found",
        '{"type":"response.create"}': "only transcribes",
        '{"type":"input_audio_buffer.append","audio":"?"}': "base64",
        update(transcription={"language": "xx"}): "xx",
        update(transcription={"model": "huge"}): "no model 'huge'",
        update(format={"type": "audio/mp3"}): "audio/pcmu",
        update(format={"rate": 1}): "1 Hz",
    }
    with connect(f"ws://127.0.0.1:{server.port}/v1/realtime", proxy=None) as socket:
        created = json.loads(socket.recv())
        for message, cause in cases.items():
            socket.send(message)
            assert cause in json.loads(socket.recv())["error"]["message"]
        socket.send(update())
        assert json.loads(socket.recv())["session"] == created["session"]


def test_the_key_and_the_limits_hold():
    with Server("--api-key", "secret", "--max-duration", "5") as server:
        with pytest.raises(InvalidStatus, match="401"), client_of(server, "wrong").realtime.connect():
            pass
        as_a_browser = ["realtime", "openai-insecure-api-key.secret"]
        with connect(f"ws://127.0.0.1:{server.port}/v1/realtime", subprotocols=as_a_browser, proxy=None) as socket:
            assert socket.subprotocol == "realtime"
        with client_of(server, "secret").realtime.connect() as connection:
            connection.session.update(session={"type": "transcription", "audio": {"input": {"turn_detection": None}}})
            connection.input_audio_buffer.append(audio=base64.b64encode(bytes(300_000)).decode())
            assert read_until(connection, COMPLETED)[-1].error.code == "audio_too_long"
