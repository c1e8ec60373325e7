"""LangGraph's long-term memory in the ledger. It needs the extra `langgraph`."""

from learning_ledger.langgraph._store import LedgerStore

__all__ = ["LedgerStore"]
