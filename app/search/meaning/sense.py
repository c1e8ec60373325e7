"""What a server process with a model holds, and what it adds to a question."""

import asyncio
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple

from app.core.fairness import FairSlots
from app.search.meaning.filling import Filler
from app.search.meaning.loading import load_model
from app.search.reading import Part
from app.web.service import Service

if TYPE_CHECKING:
    from app.search.meaning.nearest import Question, Search

log = logging.getLogger(__name__)

_THREADS = 4
_PATIENCE_SECONDS = 10


class Sense(NamedTuple):
    """What a question means."""

    question: "Question"
    filler: Filler

    async def search(self, parts: Sequence[Part], since: int, until: int) -> "Search | None":
        """None if there are entries, and none has a vector of this model yet."""
        search = await self.question.search(parts, since, until)
        lacking = [
            part
            for part, sketched in zip(parts, search.sketched, strict=True)
            if sketched < part.entries - part.withdrawn
        ]
        for part in lacking:
            self.filler.attend(part.reader.company_id, part.view.chain)
        return None if lacking and not any(search.sketched) else search


class _Meaning:
    def __init__(self, service: Service) -> None:
        assert service.settings.embedding_model
        self.model = load_model(service.settings.embedding_model)
        self.filler = Filler(service.store, self.model)
        self.threads = ThreadPoolExecutor(_THREADS, "questions")
        self.turns = FairSlots(_THREADS, wait_seconds=_PATIENCE_SECONDS, refusal=TimeoutError)


async def sense_of(service: Service, company_id: str, text: str) -> Sense | None:
    """None without a model, or if it fails."""
    if not service.settings.embedding_model:
        return None
    meaning, loop = service.component(_Meaning), asyncio.get_running_loop()
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS), meaning.turns.slot(company_id):
            question = await loop.run_in_executor(meaning.threads, meaning.model.question, text)
    except Exception:
        log.exception("The model failed on a question, which is ranked by words alone")
        return None
    return Sense(question, meaning.filler)


async def keep_filling(service: Service) -> None:
    if service.settings.embedding_model:
        await service.component(_Meaning).filler.run()
