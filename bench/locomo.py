"""How much of the evidence for a question is recalled, on LoCoMo, through the HTTP API.

LoCoMo is the work of Maharana, Lee, Tulyakov, Bansal, Barbieri and Fang (2024), under CC BY-NC 4.0.
Download `data/locomo10.json` from https://github.com/snap-research/locomo, and give its path.
"""

import argparse
import asyncio
import json
import os
import re
import secrets
import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from app.store import Store
from app.wiring import SCHEMA
from bench.support.harness import FULL_SIZE, Bench, deployments
from tests.support.api import Client
from tests.support.conversations import Conversation, user
from tests.support.deployment import Deployment
from tests.support.meaning import embedded
from tests.support.recall import Recall

ITEMS = 10
# The fifth category asks about things that were never said.
CATEGORIES = (1, 2, 3, 4)

_TURNS_AT_ONCE = 100

Turns = dict[str, dict[str, object]]
"""The `ref` of each turn, by its id in the data set."""


async def store(engine: Client, person: str, conversation: dict[str, Any]) -> Turns:
    """Each session is a thread, and each turn a message."""
    refs: Turns = {}
    for session in filter(re.compile(r"session_\d+").fullmatch, conversation):
        chat, turns = Conversation(engine, f"{person}/{session}"), conversation[session]
        for start in range(0, len(turns), _TURNS_AT_ONCE):
            batch = turns[start : start + _TURNS_AT_ONCE]
            messages = [user(f"{turn['speaker']}: {turn['text']}") for turn in batch]
            rows = await chat.append(*messages, started_by=person)
            for turn, row in zip(batch, rows, strict=True):
                refs[turn["dia_id"]] = {"thread": chat.thread, "seq": row["seq"]}
    return refs


async def ask(recall: Recall, question: dict[str, Any], turns: Turns) -> tuple[float, str] | None:
    """The share of the cited turns that it finds, and how they were ranked."""
    # A few citations name several turns in one string.
    named = re.findall(r"D\d+:\d+", " ".join(question.get("evidence", ())))
    cited = [turns[id] for id in set(named) if id in turns]
    if question["category"] not in CATEGORIES or not cited:
        return None
    answer = await recall.answer(question["question"], limit=ITEMS)
    found = [item["ref"] for item in answer["items"]]
    return sum(ref in found for ref in cited) / len(cited), answer["ranked_by"]


async def measure(deployment: Deployment, samples: Sequence[dict[str, Any]]) -> None:
    shares: defaultdict[int, list[float]] = defaultdict(list)
    rankings = set()
    async with Store(deployment.settings(), SCHEMA) as opened:
        bench = Bench(deployment, opened, FULL_SIZE)
        filled = await bench.company(0, name=f"locomo-{secrets.token_hex(4)}")
        model = os.environ.get("LEDGER_EMBEDDING_MODEL")
        async with bench.serving(embedding_model=model) as served:
            engine = await served.client(filled.secret).key("engine")
            people = {f"person-{number}": sample for number, sample in enumerate(samples)}
            turns = {
                person: await store(engine, person, sample["conversation"])
                for person, sample in people.items()
            }
            if model:
                await embedded(filled.company)
            for person, sample in people.items():
                for question in sample["qa"]:
                    if result := await ask(Recall(engine, person), question, turns[person]):
                        shares[question["category"]].append(result[0])
                        rankings.add(result[1])
    print(f"{deployment.dialect}, ranked by {' and by '.join(sorted(rankings))}")
    groups = {f"category {category}": each for category, each in sorted(shares.items())}
    groups["all"] = [share for each in shares.values() for share in each]
    for name, each in groups.items():
        print(f"{name:>12}: {statistics.mean(each):.3f} over {len(each)} questions")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="locomo10.json")
    parser.add_argument("--conversations", type=int, nargs="+", metavar="N", help="from 0; all")
    parser.add_argument("--database", choices=("postgresql", "sqlite"), default="sqlite")
    options = parser.parse_args()
    try:
        samples = json.loads(options.file.read_bytes())
        samples = [samples[number] for number in options.conversations or range(len(samples))]
    except (OSError, ValueError, LookupError) as failure:
        parser.error(f"{options.file} does not give these conversations of LoCoMo: {failure}")
    with deployments(options.database) as chosen:
        for deployment in chosen:
            asyncio.run(measure(deployment, samples))


if __name__ == "__main__":
    main()
