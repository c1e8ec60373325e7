"""A LangGraph agent whose long-term memory is in the ledger. Its model is scripted.

With a key from `learning-ledger key issue --framework` in LEDGER_TOKEN, run it twice:

    python examples/langgraph_agent.py "Remember that I want invoices in euros."
    python examples/langgraph_agent.py "Which currency do my invoices use?"
"""

import sys
import uuid
from dataclasses import dataclass

from langchain_core.messages import AIMessage, AnyMessage, SystemMessage
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, ToolRuntime, tools_condition
from langgraph.runtime import Runtime

from learning_ledger import Ledger
from learning_ledger.langgraph import LedgerStore


@dataclass
class Context:
    user: str

    @property
    def facts(self) -> tuple[str, ...]:
        return ("users", self.user, "facts")


def scripted_model(messages: list[AnyMessage]) -> AIMessage:
    """Stands in for a chat model with `remember` bound as its tool."""
    known, last = messages[0].text, messages[-1]
    if last.type == "tool":
        return AIMessage("I will remember that.")
    if last.text.startswith("Remember that "):
        fact = last.text.removeprefix("Remember that ")
        return AIMessage("", tool_calls=[{"id": "1", "name": "remember", "args": {"fact": fact}}])
    return AIMessage(f"You told me: {known}" if known else "I know nothing about you yet.")


@tool
def remember(fact: str, runtime: ToolRuntime[Context]) -> str:
    """Keep a fact about the user for later conversations."""
    runtime.store.put(runtime.context.facts, str(uuid.uuid4()), {"fact": fact})
    return "Kept."


def answer(state: MessagesState, runtime: Runtime[Context]) -> MessagesState:
    said = state["messages"][-1].text
    memories = runtime.store.search(runtime.context.facts, query=said, limit=3)
    known = SystemMessage(" ".join(memory.value["fact"] for memory in memories))
    return {"messages": [scripted_model([known, *state["messages"]])]}


builder = StateGraph(MessagesState, context_schema=Context)
builder.add_node(answer)
builder.add_node("tools", ToolNode([remember]))
builder.add_edge(START, "answer")
builder.add_conditional_edges("answer", tools_condition)
builder.add_edge("tools", "answer")

# The one changed line. It was: store = InMemoryStore()
store = LedgerStore(Ledger(), project="billing", agent="clerk", user_of=lambda labels: labels[1])
agent = builder.compile(store=store)

if __name__ == "__main__":
    said = " ".join(sys.argv[1:]) or "What do you know about me?"
    thread = {"configurable": {"thread_id": str(uuid.uuid4())}}
    result = agent.invoke({"messages": [("user", said)]}, thread, context=Context(user="dana"))
    print(result["messages"][-1].text)
