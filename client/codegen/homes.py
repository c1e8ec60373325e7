"""In which module each model lies."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from codegen.operations import Operation

COMMON = "common"

Uses = Callable[[str], Iterable[str]]


def find_homes(
    areas: Mapping[str, Sequence[Operation]], needs: Mapping[str, set[str]], uses: Uses
) -> dict[str, str]:
    """With the only area that needs it, or else with the one that it is named after."""
    words = {area: operations[0].id.partition("_")[0].title() for area, operations in areas.items()}
    homes = {}
    for name in sorted(set[str]().union(*needs.values())):
        users = [area for area in areas if name in needs[area]]
        fitting = users if len(users) == 1 else [a for a in users if name.startswith(words[a])]
        homes[name] = fitting[0] if fitting else COMMON
    while entangled := _in_a_circle(homes, uses):
        homes |= dict.fromkeys(entangled, COMMON)
    return homes


def _in_a_circle(homes: Mapping[str, str], uses: Uses) -> list[str]:
    """The fewest models whose import closes a circle of modules, if there is one."""
    imports: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, home in homes.items():
        for used in uses(name):
            if homes[used] != home:
                imports[home][homes[used]].append(used)
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as circle:
        steps = pairwise(circle.args[1])
        return min((imports[into][source] for source, into in steps if source != COMMON), key=len)
    return []
