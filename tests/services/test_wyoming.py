import json
import socket

import pytest
from harness import DUTCH, LIST, PATIENCE, SAMPLE, TRANSCRIBE, WORD, Server, raw_samples, spoken_in, words_of
from wyoming.asr import Transcript, TranscriptChunk
from wyoming.audio import AudioStop
from wyoming.error import Error
from wyoming.info import Describe, Info
from wyoming.ping import Ping
from wyoming_client import command, talk

SILENCE = bytes(32_000)


def transcript_of(server, steps):
    return Transcript.from_event(talk(server, *steps, "transcript")[-1])


def test_the_description_has_what_home_assistant_needs(server):
    info, pong = talk(server, Describe(), "info", Ping("é"), "pong")
    program = Info.from_event(info).asr[0]
    assert program.installed and program.supports_transcript_streaming and pong.data == {"text": "é"}
    assert program.models[0].name == "tiny" and {"en", "nl", "zh-TW"} <= set(program.models[0].languages)


def test_a_command_gets_the_text_that_its_file_gets(server):
    transcript = transcript_of(server, command(raw_samples(SAMPLE), language="en-GB"))
    assert (words_of(transcript.text), transcript.language) == (spoken_in(SAMPLE), "en")
    as_file = server.post(TRANSCRIBE, DUTCH).json()["text"]
    transcript = transcript_of(server, command(raw_samples(DUTCH), chunk_bytes=10**6, context={"a": 1}))
    assert (transcript.text, transcript.language, transcript.context) == (as_file, "nl", {"a": 1})


@pytest.mark.parametrize(("rate", "width", "channels"), [(48_000, 4, 2), (22_050, 3, 1), (16_000, 1, 1)])
def test_any_format_is_converted_however_it_is_cut(server, rate, width, channels):
    samples = raw_samples(SAMPLE, rate, {1: "u8", 3: "s24le", 4: "s32le"}[width], channels)
    assert words_of(transcript_of(server, command(samples, rate, width, channels, 4001)).text) == spoken_in(SAMPLE)


def test_the_text_is_made_in_the_pause_before_the_audio_ends(server):
    *speech, stop = command(raw_samples(WORD) + SILENCE, language="en")
    events = talk(server, *speech, "transcript-chunk", stop, "transcript-stop")
    assert [event.type for event in events] == ["transcript-start", "transcript-chunk", "transcript", "transcript-stop"]
    assert TranscriptChunk.from_event(events[1]).text == Transcript.from_event(events[2]).text == "Yes."


def test_speech_after_a_pause_is_not_lost_and_a_connection_can_be_used_again(server):
    first, second = command(raw_samples(WORD) + SILENCE, language="en")[:-1], command(raw_samples(SAMPLE))
    events = talk(server, *first, "transcript-chunk", *second[2:], "transcript", *second, "transcript")
    texts = [words_of(event.data["text"]) for event in events if event.type == "transcript"]
    assert texts[0][1:] == texts[1] == spoken_in(SAMPLE)


def test_long_audio_loses_no_sentence(server):
    words = words_of(transcript_of(server, command(raw_samples(LIST), chunk_bytes=9000, language="en")).text)
    assert words.count("picture") == spoken_in(LIST).count("picture") and words[-1] == spoken_in(LIST)[-1]


@pytest.mark.parametrize("steps", [command(3 * SILENCE), [AudioStop()]])
def test_silence_has_no_text(server, steps):
    assert transcript_of(server, steps).text == ""


def test_errors_name_the_cause_and_the_limits_hold():
    cases = {
        "xx": command(SILENCE, language="xx"),
        "no model 'huge'": command(SILENCE, name="huge"),
        "0 Hz": command(SILENCE, rate=0),
        "1 to 4 bytes": command(SILENCE, width=9),
        "--max-duration": command(11 * SILENCE, chunk_bytes=9000),
        "--max-upload": command(40 * SILENCE, 192_000, 4, 2, 9000),
    }
    with Server("--wyoming-port", "0", "--max-duration", "10", "--max-upload", "1M") as server:
        for cause, steps in cases.items():
            assert cause in Error.from_event(talk(server, *steps, "transcript")[-1]).text


@pytest.mark.parametrize(
    "sent", [b"GET / HTTP/1.1\r\n\r\n", b"{]\n", b"{}\n", b'{"type":"a","data_length":1e9}\n', b"{" + bytes(200_000)]
)
def test_what_is_not_an_event_ends_the_connection(server, sent):
    with socket.create_connection(("127.0.0.1", server.wyoming_port), PATIENCE) as connection:
        connection.sendall(sent)
        assert json.loads(connection.makefile("rb").readlines()[0])["type"] == "error"


def test_a_command_that_never_ends_does_not_hold_up_sigterm():
    with (
        Server("--wyoming-port", "0", "--client-timeout", "1000") as server,
        socket.create_connection(("127.0.0.1", server.wyoming_port), PATIENCE) as connection,
    ):
        connection.sendall(b'{"type":"audio-start"}\n')
        assert b"transcript-start" in connection.recv(1000)
        server.ask_to_stop()
        assert b"shutting down" in connection.makefile("rb").read() and server.process.wait(PATIENCE) == 0


def test_a_client_may_close_its_side_first_and_an_idle_one_does_not_hold_up_sigterm():
    with Server("--wyoming-port", "0", "--client-timeout", "1000") as server:
        address = ("127.0.0.1", server.wyoming_port)
        with socket.create_connection(address, PATIENCE) as idle, socket.create_connection(address, PATIENCE) as hasty:
            idle.sendall(b'{"ty')
            hasty.sendall(b'{"type":"unknown","payload_length":2}\nab{"type":"describe"}\n')
            hasty.shutdown(socket.SHUT_WR)
            assert b'"asr"' in hasty.makefile("rb").read()
            server.ask_to_stop()
            assert server.process.wait(PATIENCE) == 0
