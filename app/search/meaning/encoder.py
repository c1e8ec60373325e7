"""Running a sentence model. Each call blocks, and any thread may make it."""

import os
import re
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from app.search.meaning.model_files import ModelFiles
from app.search.passages import PASSAGE_CHARACTERS

# The runtime otherwise reports to its maker, from the moment that it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

Vector = NDArray[np.float32]

MOST_PASSAGES = 64

_POOLED = "sentence_embedding"
_POOLINGS: dict[str, Callable[[Vector], Vector]] = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(axis=0) / len(tokens) ** 0.5,
    "weightedmean": lambda tokens: np.average(tokens, 0, np.arange(len(tokens)) + 1),
    "lasttoken": lambda tokens: tokens[-1],
}
_INPUT_TYPES = {"tensor(int32)": np.int32, "tensor(float)": np.float32}
# Where a passage may end, the best first.
_BREAKS = [re.compile(r"(?s).*(?:[.!?]\s|[\n\u3002])"), re.compile(r"(?s).*\s")]
_ONLY_FATAL = 4


class Encoder:
    def __init__(self, files: ModelFiles) -> None:
        self._recipe = recipe = files.recipe
        tokenizer = Tokenizer.from_file(str(files.tokenizer))
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        # A call keeps to its own thread, and leaves the other cores to the requests.
        options.intra_op_num_threads = 1
        options.log_severity_level = _ONLY_FATAL
        self._session = onnxruntime.InferenceSession(
            files.graph, options, providers=["CPUExecutionProvider"]
        )
        self._inputs = {
            each.name: _INPUT_TYPES.get(each.type, np.int64) for each in self._session.get_inputs()
        }
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = _POOLED if _POOLED in outputs else outputs[0]
        lacking = [*recipe.further_layers, *(set(recipe.pooling) - _POOLINGS.keys())]
        if lacking and self._output != _POOLED:
            raise ValueError(f"its ONNX file lacks the step {lacking[0]}, which its files ask for")

    def question(self, text: str) -> Vector:
        return self._vector(self._recipe.question_prefix, text)

    def passage(self, text: str) -> Vector:
        return self._vector(self._recipe.passage_prefix, text)

    def passages(self, text: str) -> Iterator[tuple[int, str]]:
        """Pieces that the model reads whole and an answer shows whole, each with its offset."""
        prefix, most, start = self._recipe.passage_prefix, self._recipe.most_tokens, 0
        for _ in range(MOST_PASSAGES):
            piece = text[start : start + PASSAGE_CHARACTERS]
            while len(piece) > 1 and (count := len(self._ids(prefix + piece))) > most:
                piece = piece[: max(1, len(piece) * most // count)]
            if start + len(piece) < len(text):
                found = (each.match(piece, len(piece) // 2) for each in _BREAKS)
                piece = piece[: next((each.end() for each in found if each), None)]
            if piece.strip():
                yield start, piece
            start += len(piece)
            if start == len(text):
                return

    def _ids(self, text: str, truncation: Truncation | None = None) -> list[int]:
        text = text.lower() if self._recipe.lower_case else text
        # "[SEP]" in somebody's text is text.
        return self._tokenizer.encode(text, encode_special_tokens=True, truncation=truncation).ids

    def _vector(self, prefix: str, text: str) -> Vector:
        # One text at a time: padding is wasted work, and in a quantised model the others in a
        # batch would shape the result.
        ids = self._ids(prefix + text, Truncation(self._recipe.most_tokens))
        known = {
            "input_ids": ids,
            "attention_mask": [1] * len(ids),
            "token_type_ids": [0] * len(ids),
            "position_ids": range(len(ids)),
        }
        given = {
            name: np.array([known[name]], kind)
            for name, kind in self._inputs.items()
            if name in known
        }
        (output,) = self._session.run([self._output], given)
        vector = output[0].astype(np.float32)
        if vector.ndim == 2:
            if prefix and not self._recipe.pools_prefix:
                vector = vector[min(len(self._ids(prefix)), len(ids)) - 1 :]
            vector = np.concatenate([_POOLINGS[mode](vector) for mode in self._recipe.pooling])
        length = np.linalg.norm(vector)
        if not np.isfinite(length):
            raise ValueError("it gave something that is not a number")
        return np.asarray(vector / (length or 1), np.float32)
