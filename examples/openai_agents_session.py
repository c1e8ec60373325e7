"""An OpenAI Agents program whose session is in the ledger. Its model is scripted.

With a key from `learning-ledger key issue --framework` in LEDGER_TOKEN, run it twice:

    python examples/openai_agents_session.py "I want my invoices in euros."
    python examples/openai_agents_session.py "What did I ask for?"
"""

import asyncio
import sys

from agents import Agent, Runner, set_tracing_disabled
from agents.testing import ModelCall, ModelStep, ScriptedModel, assistant_message

from learning_ledger import AsyncLedger
from learning_ledger.openai_agents import LedgerSession


def reply(call: ModelCall) -> ModelStep:
    """Stands in for a model, which knows only what the runner gives it."""
    *earlier, _ = (item["content"] for item in call.input if item.get("role") == "user")
    words = (
        f"Earlier you said: {' '.join(earlier)}" if earlier else "Noted. This is our first talk."
    )
    return ModelStep(output=[assistant_message(words)])


async def main(said: str) -> None:
    set_tracing_disabled(True)  # The SDK would send its traces to OpenAI.
    clerk = Agent(name="Clerk", model=ScriptedModel([ModelStep.respond(reply)]))
    async with AsyncLedger() as ledger:
        # The one changed line. It was: session = SQLiteSession("chat-1")
        session = LedgerSession("chat-1", ledger, project="billing", agent="clerk", user="dana")
        result = await Runner.run(clerk, said, session=session)
    print(result.final_output)


if __name__ == "__main__":
    asyncio.run(main(" ".join(sys.argv[1:]) or "What did I ask for?"))
