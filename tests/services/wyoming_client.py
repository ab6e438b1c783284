"""Requests through the wyoming package's client."""

import asyncio

from harness import PATIENCE
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient


def command(samples, rate=16000, width=2, channels=1, chunk_bytes=320, **request):
    """The events of one voice command, as Home Assistant sends them."""
    starts = range(0, len(samples), chunk_bytes)
    chunks = [AudioChunk(rate, width, channels, samples[start : start + chunk_bytes]) for start in starts]
    return [Transcribe(**request), AudioStart(rate, width, channels), *chunks, AudioStop()]


def talk(server, *steps):
    """Sends each event. For a step that is a text, it reads up to an event of that type. Returns all that it read."""

    async def run():
        events = []
        async with AsyncTcpClient("127.0.0.1", server.wyoming_port) as client:
            for step in steps:
                if not isinstance(step, str):
                    await client.write_event(step.event())
                    continue
                events.append(await client.read_event())
                while events[-1].type not in (step, "error"):
                    events.append(await client.read_event())
        return events

    return asyncio.run(asyncio.wait_for(run(), PATIENCE))
