"""Reduces whisper.cpp's outputs to their structure: the parts that a program that parses them relies on."""

import json
import re
from collections.abc import Iterator

_PARSED_LINE = re.compile(
    r"main: (processing|color scheme|confidence)|output_\w+: |whisper_print_(timings|progress_callback): "
    r"|whisper_full_with_state: auto-detected|whisper_backend_init_gpu: (no GPU|using)|system_info: |error: "
)
_TIME = re.compile(r"\d\d:\d\d(:\d\d)?[.,]\d+")
_NUMBER = re.compile(r"\d+(\.\d+)?(e-\d+)?")
_STYLE = re.compile(r"\x1b\[(38;5;(160|166|208|215|227|114|71)|[247])m")
# Matches transcribed words with the spaces and punctuation between them, but not labels in brackets or next to a colon.
_SPEECH = re.compile(r"(?<![\w(<\[:])[^\W\d_][\w ,.'!?-]*(?![\w:])|(?<=<style>)[,.!?](?=\x1b)")
_LITERAL_LINES = ("WEBVTT", "start,end,", "[by:", "whisper.cpp version", "#!")


def structure_of_text(text: str) -> list[str]:
    """Returns the distinct line patterns, in order of first appearance. Timestamps keep their number of digits."""
    return list(dict.fromkeys(map(_structure_of_line, text.splitlines(keepends=True))))


def structure_of_log(text: str) -> list[str]:
    """Returns the log lines that wrapper programs parse, with measured values masked."""
    lines = (line for line in text.splitlines() if _PARSED_LINE.match(line))
    masked = (line if line.startswith("main") else re.sub(r" *\d+", " 0", line.partition(" | ")[0]) for line in lines)
    return list(dict.fromkeys(masked))


def structure_of_file(name: str, text: str) -> list[str]:
    if not name.endswith(".json"):
        return structure_of_text(text)
    return [text[:3], *dict.fromkeys(_leaves("", json.loads(text)))]


def structure_of_reply(value: object, path: str = "") -> set[str]:
    """Returns the path and type of each key in a JSON reply. Language codes are masked, since rounding affects them."""
    if isinstance(value, dict):
        named = (("*" if path.endswith("language_probabilities") else key, item) for key, item in value.items())
        return {path}.union(*(structure_of_reply(item, f"{path}.{key}") for key, item in named))
    if isinstance(value, list):
        return {f"{path}[]"}.union(*(structure_of_reply(item, f"{path}[]") for item in value))
    return {f"{path}: {type(value).__name__.replace('float', 'int')}"}


def _structure_of_line(line: str) -> str:
    if line.startswith(_LITERAL_LINES):
        return line
    line = _SPEECH.sub("w", _STYLE.sub("<style>", line))
    line = re.sub(r"(<style> ?w\x1b\[0m)+", "<styled>", line)
    line = _TIME.sub(lambda time: re.sub(r"\d", "#", time[0]), line)
    return repr(_NUMBER.sub("0", line))


def _leaves(path: str, value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _leaves(f"{path}.{key}", member)
    elif isinstance(value, list):
        for member in value:
            yield from _leaves(f"{path}[]", member)
    elif path.startswith(".transcription") or path == ".systeminfo":
        is_time = isinstance(value, str) and _TIME.fullmatch(value)
        kind = _structure_of_line(str(value)) if is_time else type(value).__name__.replace("float", "int")
        yield f"{path}: {kind}"
    else:
        yield f"{path}: {value!r}"
