"""Results are ratios taken within one run, since absolute times say more about the machine."""

import statistics
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console
from rich.table import Table

Work = Callable[[], Awaitable[object]]


@dataclass(frozen=True)
class Result:
    work: str
    samples: Sequence[float]
    """One figure for each round."""
    at_most: float | None = None
    at_least: float | None = None
    unit: str = ""
    """Empty for a ratio."""
    detail: str = ""

    @property
    def median(self) -> float:
        return statistics.median(self.samples)

    @property
    def target(self) -> str:
        if self.at_most is not None:
            return f"at most {self.at_most:g}{'' if self.median <= self.at_most else ': MISSED'}"
        if self.at_least is not None:
            return f"at least {self.at_least:g}{'' if self.median >= self.at_least else ': MISSED'}"
        return ""


async def seconds(work: Work) -> float:
    began = time.perf_counter()
    await work()
    return time.perf_counter() - began


def print_table(results: Sequence[tuple[str, Result]]) -> None:
    table = Table("Work", "Database", "Median", "Spread", "Target", "Detail", box=box.MARKDOWN)
    for database, result in results:
        # Two places would show a small ratio, such as that to the peer, as nothing.
        digits = 0 if result.unit else 4 if result.median < 0.1 else 2
        low, high = min(result.samples), max(result.samples)
        table.add_row(
            result.work,
            database,
            f"{result.median:.{digits}f} {result.unit}".strip(),
            f"{low:.{digits}f} to {high:.{digits}f}" if len(result.samples) > 1 else "",
            result.target,
            result.detail,
        )
    Console(width=220, markup=False).print(table)
