"""openai/whisper's own code, run on weights from Hugging Face."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import whisper
from safetensors.torch import load_file
from whisper.decoding import DecodingTask

from benchmarks.cache import Json
from benchmarks.difference import Difference
from benchmarks.manifest import Clip

# Parts of Hugging Face's tensor names and what openai/whisper calls them. The order matters.
RENAMES = (
    ("model.", ""),
    (".layers.", ".blocks."),
    (".self_attn_layer_norm.", ".attn_ln."),
    (".encoder_attn_layer_norm.", ".cross_attn_ln."),
    (".final_layer_norm.", ".mlp_ln."),
    (".self_attn.", ".attn."),
    (".encoder_attn.", ".cross_attn."),
    (".q_proj.", ".query."),
    (".k_proj.", ".key."),
    (".v_proj.", ".value."),
    (".out_proj.", ".out."),
    (".fc1.", ".mlp.0."),
    (".fc2.", ".mlp.2."),
    ("encoder.layer_norm.", "encoder.ln_post."),
    ("decoder.layer_norm.", "decoder.ln."),
    (".embed_tokens.", ".token_embedding."),
    (".embed_positions.weight", ".positional_embedding"),
)


@dataclass(frozen=True)
class Window:
    """One call of openai/whisper's decode()."""

    options: Any
    result: Any


class Scorer:
    """Feeds given tokens to the decoder of one window, under that window's prompt and logit rules."""

    def __init__(self, model: Any, window: Window) -> None:
        self._task = DecodingTask(model, window.options)
        self._result = window.result
        self._end: int = self._task.tokenizer.eot
        self._first_timestamp: int = self._task.tokenizer.timestamp_begin

    def score(self, tokens: list[int]) -> float:
        """Returns the score that beam search gives the hypothesis that ends after `tokens`."""
        log_probabilities = self._logits(tokens)[1].log_softmax(-1)
        # If the logit rules forbid end-of-text here, the decoder began another segment that the output leaves out.
        last = log_probabilities[-1]
        ending = self._end if last[self._end].isfinite() else int(last.argmax())
        total = log_probabilities.gather(1, torch.tensor([*tokens, ending])[:, None]).sum()
        return float(total) / max(len(tokens), 1)

    def ending_gap(self, tokens: list[int]) -> float:
        """Returns the score gap between ending after `tokens` and starting a segment that the output leaves out."""
        return self._gap(tokens, self._end, None) / max(len(tokens), 1)

    def token_gap(self, difference: Difference) -> float:
        position = difference.position()
        expected = [*self._result.tokens, self._end][position]
        unseen = None if expected == self._end else self._end
        found = difference.found[position] if position < len(difference.found) else unseen
        return self._gap(difference.found[:position], expected, found)

    def _gap(self, before: list[int], one: int, other: int | None) -> float:
        """Returns the logit gap between two candidates for the token after `before`. None means any timestamp."""
        raw, ruled = (logits[-1] for logits in self._logits(before))
        low, high = sorted((one, self._first_timestamp if other is None else other))
        if low < self._first_timestamp <= high:
            # Whisper compares the total probability of all timestamps with the best text token, and masks the loser.
            return abs(float(ruled[self._first_timestamp :].logsumexp(0) - raw[low]))
        return abs(float(ruled[low] - ruled[high]))

    def _logits(self, tokens: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
        """Returns the logits for each of `tokens` and for the next token, before and after the logit rules."""
        task = self._task
        sequence = torch.tensor([[*task.initial_tokens, *tokens]])
        raw = task.model.decoder(sequence, self._result.audio_features[None])[0, task.sample_begin - 1 :]
        ruled = raw.clone()
        for index in range(len(ruled)):
            for rule in task.logit_filters:
                rule.apply(ruled[index : index + 1], sequence[:, : task.sample_begin + index])
        return raw, ruled


class OpenAiWhisper:
    def __init__(self, folder: Path, threads: int) -> None:
        torch.set_num_threads(threads)
        torch.set_grad_enabled(False)
        self._model = _load(folder)
        self._windows: list[Window] = []  # The windows of the last transcription.
        self._encoded: list[tuple[torch.Tensor, torch.Tensor]] = []
        self._clip: Clip | None = None
        self._model.decode = self._decode

    def transcribe(self, clip: Clip, beam_size: int) -> Json:
        if clip != self._clip:
            self._clip, self._encoded = clip, []
        self._windows = []
        result: Json = self._model.transcribe(
            str(clip.path),
            language=clip.language,
            temperature=0.0,
            fp16=False,
            beam_size=beam_size if beam_size > 1 else None,
        )
        return result

    def gap(self, clip: Clip, beam_size: int, difference: Difference) -> float:
        """Returns the gap, in nats, between openai/whisper's scores for its own tokens and for fluister's."""
        segments = self.transcribe(clip, beam_size)["segments"]
        # Each segment has the mean log probability of its window, which identifies that window.
        means = {segment["avg_logprob"] for segment in segments if segment["seek"] == difference.seek}
        window = next((window for window in self._windows if window.result.avg_logprob in means), None)
        if window is None:
            return math.inf
        scorer = Scorer(self._model, window)
        if beam_size == 1:
            return scorer.token_gap(difference)
        if difference.expected == difference.found:
            return scorer.ending_gap(difference.found)
        return abs(scorer.score(difference.expected) - scorer.score(difference.found))

    def _decode(self, mel: torch.Tensor, options: Any) -> Any:
        """Wraps decode() to reuse the encoder's output when a clip is decoded again, as with another beam size."""
        features = next((features for seen, features in self._encoded if torch.equal(seen, mel)), None)
        result = whisper.decode(self._model, mel if features is None else features, options)
        if features is None:
            self._encoded.append((mel, result.audio_features))
        self._windows.append(Window(options, result))
        return result


def time_words(folder: Path, name: str, clip: Clip, threads: int) -> Json:
    """Transcribes with word timestamps, using openai/whisper's CLI defaults and its alignment heads for `name`."""
    torch.set_num_threads(threads)
    model = _load(folder)
    model.set_alignment_heads(whisper._ALIGNMENT_HEADS[name])
    result: Json = model.transcribe(
        str(clip.path), language=clip.language, fp16=False, beam_size=5, best_of=5, word_timestamps=True
    )
    return result


def _load(folder: Path) -> Any:
    config = json.loads((folder / "config.json").read_bytes())
    dimensions = whisper.ModelDimensions(
        n_mels=config["num_mel_bins"],
        n_audio_ctx=config["max_source_positions"],
        n_audio_state=config["d_model"],
        n_audio_head=config["encoder_attention_heads"],
        n_audio_layer=config["encoder_layers"],
        n_vocab=config["vocab_size"],
        n_text_ctx=config["max_target_positions"],
        n_text_state=config["d_model"],
        n_text_head=config["decoder_attention_heads"],
        n_text_layer=config["decoder_layers"],
    )
    model = whisper.Whisper(dimensions)
    model.load_state_dict({_renamed(name): tensor for name, tensor in load_file(folder / "model.safetensors").items()})
    return model.eval()


def _renamed(name: str) -> str:
    for theirs, ours in RENAMES:
        name = name.replace(theirs, ours)
    return name
