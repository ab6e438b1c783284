"""Clients that are idle, trickle or do not read cannot block the server."""

import resource
import socket
import time
from contextlib import ExitStack, suppress

import pytest
from harness import (
    IS_SANITIZED,
    IS_UNDER_WINE,
    PATIENCE,
    TRANSCRIBE,
    WORD,
    Server,
    form_bytes,
    raw_samples,
    wait_until,
    words_of,
)
from wyoming_client import command, talk

CONTENT_TYPE, BODY = form_bytes(bytes(1_000_000))
UPLOAD = f"POST {TRANSCRIBE} HTTP/1.1\r\nContent-Type: {CONTENT_TYPE}\r\nContent-Length: {len(BODY)}\r\n\r\n".encode()
HANDSHAKE = (
    b"GET %s HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
)
# The start of a masked binary frame of 60,000 bytes.
FRAME = bytes([0x82, 0xFE, 0xEA, 0x60, 0, 0, 0, 0, 0, 0])
CHUNK = b'{"type":"audio-chunk","data":{"rate":16000,"width":2,"channels":1},"payload_length":60000}\n\0\0'


def open_slow_client(server, kind):
    """Opens a connection of one of seven kinds. Each can go on with a byte of zero, except the idle ones."""
    beginnings = [
        b"",
        b"GET /hea",
        UPLOAD + BODY[:300],
        HANDSHAKE % b"/api/live",
        HANDSHAKE % b"/v1/realtime",
        CHUNK,
        b"",
    ]
    port = server.port if kind < 5 else server.wyoming_port
    connection = socket.create_connection(("127.0.0.1", port), PATIENCE)
    connection.sendall(beginnings[kind])
    if kind in (3, 4):
        assert connection.recv(12) == b"HTTP/1.1 101"
        connection.sendall(FRAME)
    return connection


def expect_service(server):
    assert server.http.get("/health").status_code == 200
    assert words_of(server.post(TRANSCRIBE, WORD).json()["text"]) == ["yes"]
    assert talk(server, *command(raw_samples(WORD), language="en"), "transcript")[-1].data["text"] == "Yes."


def read_to_end(connection):
    received = b""
    with suppress(ConnectionError):
        while more := connection.recv(1 << 16):
            received += more
    return received


@pytest.fixture(autouse=True)
def many_files():
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4096), most))


def test_a_thousand_slow_clients_hold_no_slot():
    with (
        Server("--wyoming-port", "0", "--max-requests", "1", "--client-timeout", "1000") as server,
        ExitStack() as stack,
    ):
        expect_service(server)
        before = server.memory()
        for number in range(1000):
            stack.enter_context(open_slow_client(server, number % 7))
        assert server.metric("requests_running") == 0
        expect_service(server)
        assert server.memory() - before < 150_000_000 or IS_SANITIZED or IS_UNDER_WINE


def test_at_the_limit_on_connections_the_slowest_makes_room():
    with (
        Server("--wyoming-port", "0", "--client-timeout", "1000", max_open_files=300) as server,
        ExitStack() as stack,
    ):
        connections = [stack.enter_context(open_slow_client(server, 2)) for _ in range(400)]
        expect_service(server)
        assert read_to_end(connections[0]) == b""


def test_a_client_below_the_minimum_rate_is_closed():
    with Server("--wyoming-port", "0", "--client-timeout", "1") as server, ExitStack() as stack:
        connections = [stack.enter_context(open_slow_client(server, kind)) for kind in range(7)]
        stalled = stack.enter_context(open_slow_client(server, 2))
        silent = stack.enter_context(open_slow_client(server, 3))
        trickling = connections[2:6]

        def trickle():
            for connection in list(trickling):
                try:
                    connection.sendall(b"\0")
                except ConnectionError:
                    trickling.remove(connection)
            time.sleep(0.1)
            return not trickling

        wait_until(trickle)
        assert b"408" in (reply := read_to_end(stalled)) and b"500 bytes a second" in reply
        assert b"silent or too slow" in read_to_end(silent)
        assert [read_to_end(connections[kind]) for kind in (0, 1, 6)] == [b""] * 3
        wait_until(lambda: not any(server.uploads.glob("*/*")))


def test_a_slow_upload_above_the_minimum_rate_outlasts_the_timeout():
    content_type, body = form_bytes(WORD.read_bytes(), ignored="a" * 20_000)
    with Server("--client-timeout", "2") as server, server.begin(TRANSCRIBE, content_type, len(body)) as connection:
        for start in range(0, len(body), 400):
            connection.sendall(body[start : start + 400])
            time.sleep(0.125)
        assert connection.recv(12) == b"HTTP/1.1 200"


def test_a_client_that_does_not_read_is_closed():
    with (
        Server("--wyoming-port", "0", "--client-timeout", "1") as server,
        socket.create_connection(("127.0.0.1", server.wyoming_port), PATIENCE) as connection,
        pytest.raises(ConnectionError),
    ):
        while True:
            connection.sendall(b'{"type":"ping","data":{"text":"%s"}}\n' % (b"a" * 60_000))
