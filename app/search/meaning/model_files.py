"""Finding a sentence model's files, and what they say about how to run it."""

import hashlib
import logging
from pathlib import Path
from typing import Any, NamedTuple

import huggingface_hub
import orjson
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalEntryNotFoundError
from huggingface_hub.utils.tqdm import disable_progress_bars

# The work for one passage grows with the square of its length.
MOST_TOKENS = 512

_GRAPHS = ("onnx/model.onnx", "model.onnx")
_WANTED = ["*.json", *(f"{graph}*" for graph in _GRAPHS)]
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}


class Recipe(NamedTuple):
    """In the terms of Sentence Transformers, whose files these are."""

    pooling: list[str]
    pools_prefix: bool
    further_layers: list[str]
    question_prefix: str
    passage_prefix: str
    lower_case: bool
    most_tokens: int


class ModelFiles(NamedTuple):
    graph: Path
    tokenizer: Path
    recipe: Recipe

    def digest(self) -> bytes:
        """Of all that shapes a vector, and not of where it lies."""
        digest = hashlib.sha256(orjson.dumps(tuple(self.recipe)))
        # A large graph keeps its weights in files beside it.
        for path in (self.tokenizer, *sorted(self.graph.parent.glob(f"{self.graph.name}*"))):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.digest()


def find(name: str) -> ModelFiles:
    """In the folder of that name, or else on Hugging Face."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = _download(name)
    graph = next((folder / each for each in _GRAPHS if (folder / each).is_file()), None)
    if graph is None:
        raise ValueError(f"it has neither {' nor '.join(_GRAPHS)}")
    if not (folder / "tokenizer.json").is_file():
        raise ValueError("it has no tokenizer.json")
    return ModelFiles(graph, folder / "tokenizer.json", _recipe(folder))


def _download(name: str) -> Path:
    disable_progress_bars()
    huggingface_hub.logging.set_verbosity(logging.ERROR)
    try:
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=_WANTED))
    except HFValidationError:
        raise ValueError("there is no such folder") from None
    except (HfHubHTTPError, LocalEntryNotFoundError) as failure:
        raise ValueError(
            "there is no such folder, and Hugging Face has no such model or cannot be reached"
        ) from failure


def _recipe(folder: Path) -> Recipe:
    def read(name: str) -> Any:
        path = folder / name
        try:
            return orjson.loads(path.read_text("utf-8-sig")) if path.is_file() else {}
        except ValueError:
            raise ValueError(f"its {name} is not JSON") from None

    modules = {each["type"].rpartition(".")[2]: each["path"] for each in read("modules.json")}
    pooling = read(f"{modules.get('Pooling', '1_Pooling')}/config.json")
    modes = pooling.get("pooling_mode") or [
        mode for flag, mode in _POOLING_FLAGS.items() if pooling.get(flag)
    ]
    usage = read("config_sentence_transformers.json")
    prompts = usage.get("prompts") or {}

    def prefix(*names: str) -> str:
        named = (prompts.get(name) for name in (*names, usage.get("default_prompt_name")))
        return next(filter(None, named), "")

    text = read("sentence_bert_config.json")
    length = (
        text.get("max_seq_length")
        or (read("tokenizer.json").get("truncation") or {}).get("max_length")
        or read("tokenizer_config.json").get("model_max_length")
    )
    positions = read("config.json").get("max_position_embeddings")
    return Recipe(
        pooling=[modes] if isinstance(modes, str) else modes or ["mean"],
        pools_prefix=pooling.get("include_prompt", True),
        further_layers=sorted(modules.keys() - {"Transformer", "Pooling", "Normalize"}),
        question_prefix=prefix("query"),
        passage_prefix=prefix("document", "passage", "corpus"),
        lower_case=text.get("do_lower_case", False),
        most_tokens=int(min(filter(None, [length, positions, MOST_TOKENS]))),
    )
