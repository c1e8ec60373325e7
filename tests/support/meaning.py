"""The model that is tested with, variants of it, and waiting for its vectors."""

import asyncio
import json
import os
import threading
from contextlib import contextmanager
from unittest.mock import patch

from app.search.meaning.backlog import chains_behind
from app.search.meaning.loading import load_model
from app.search.vector_tables import PROGRESS

MODEL = "Xenova/all-MiniLM-L6-v2"


async def embedded(company, model=None):
    """Waits until all that the company holds has vectors of this model.

    A benchmark names none, so as not to load it too, and waits for as long as it takes.
    """
    async with asyncio.timeout(120 if model else None):
        while not await _is_embedded(company, model and load_model(str(model)).id):
            await asyncio.sleep(0.02 if model else 1)


async def _is_embedded(company, model_id):
    async with company.read() as reader:
        if model_id is None:
            begun = await reader.rows(PROGRESS, PROGRESS.all_rows)
            model_id = begun[0].model if begun else 0
        behind, after = await chains_behind(reader, model_id, b"")
        while after and not behind:
            behind, after = await chains_behind(reader, model_id, after)
    return not behind


def model_folder(parent, files=(), *, unknown_token=None):
    """The model with other `files`: JSON, bytes, or None for one that is missing.

    Its tokenizer may know a token that its graph does not.
    """
    from app.search.meaning.model_files import find

    original, folder = find(MODEL), parent / "model"
    files = {"onnx/model.onnx": original.graph, "tokenizer.json": original.tokenizer, **dict(files)}
    if unknown_token:
        tokenizer = files["tokenizer.json"] = json.loads(original.tokenizer.read_bytes())
        vocabulary = tokenizer["model"]["vocab"]
        vocabulary[unknown_token] = len(vocabulary)
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, os.PathLike):
            path.symlink_to(content)
        elif content is not None:
            path.write_bytes(
                content if isinstance(content, bytes) else json.dumps(content).encode()
            )
    return folder


class Held:
    def __init__(self):
        self.texts = []
        self.released = threading.Event()
        self.release = self.released.set

    async def reached(self):
        async with asyncio.timeout(120):
            while not self.texts:
                await asyncio.sleep(0.01)


@contextmanager
def held_model(name=MODEL):
    """Notes the stored texts that the model is given, and holds it up until it is released."""
    model, held = load_model(str(name)), Held()
    vectors = model.vectors

    def holding(entry, text):
        held.texts.append(text)
        held.released.wait()
        return vectors(entry, text)

    with patch.object(model, "vectors", holding):
        try:
            yield held
        finally:
            held.release()
