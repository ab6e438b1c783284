"""A model's vocabulary."""

import codecs
from collections.abc import Iterable

from fluister import _core

# wyoming-faster-whisper reads this private name of faster-whisper.
_LANGUAGE_CODES = tuple(sorted(map(_core.language_code, range(_core.language_count))))


class Tokenizer:
    """Converts between text and tokens. Pass a WhisperModel's `hf_tokenizer` as `tokenizer`."""

    def __init__(
        self, tokenizer: _core.Model, multilingual: bool, task: str | None = None, language: str | None = None
    ) -> None:
        self._model = tokenizer
        special = tokenizer.special_tokens
        self.eot = special.end_of_text
        self.sot = special.start_of_transcript
        self.sot_lm = special.start_of_lm
        self.sot_prev = special.start_of_previous
        self.transcribe = special.transcribe
        self.translate = special.translate
        self.no_speech = special.no_speech
        self.no_timestamps = special.no_timestamps
        self.timestamp_begin = special.first_timestamp
        self.non_speech_tokens = tuple(tokenizer.non_speech_tokens)
        self.sot_sequence = tokenizer.start_tokens(language or "", task or "") if multilingual else [self.sot]

    def encode(self, text: str) -> list[int]:
        return self._model.tokenize(text)

    def decode(self, tokens: Iterable[int]) -> str:
        return self._model.detokenize(list(tokens))

    def split_tokens_on_unicode(self, tokens: Iterable[int]) -> tuple[list[str], list[list[int]]]:
        """Splits the tokens into the smallest groups that decode to whole Unicode characters."""
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        groups: list[list[int]] = []
        for token in tokens:
            if not decoder.getstate()[0]:
                groups.append([])
            groups[-1].append(token)
            decoder.decode(self._model.token_bytes(token))
        return [self.decode(group) for group in groups], groups


def get_suppressed_tokens(tokenizer: Tokenizer, suppress_tokens: Iterable[int] | None) -> tuple[int, ...]:
    """Returns `suppress_tokens` plus the always-suppressed special tokens. -1 expands to the non-speech tokens."""
    tokens = set(suppress_tokens or ())
    if -1 in tokens:
        tokens.update(tokenizer.non_speech_tokens)
    tokens |= {tokenizer.sot, tokenizer.sot_lm, tokenizer.sot_prev}
    tokens |= {tokenizer.transcribe, tokenizer.translate, tokenizer.no_speech}
    return tuple(sorted(token for token in tokens if token >= 0))
