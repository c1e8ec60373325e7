import pytest

from app.core.errors import RevisionConflict
from app.core.plans import Reach


def reach(things, target="erin", key=b"k"):
    reached = Reach(key, "forget", target)
    for thing in things:
        reached.add("row", thing)
    return reached


@pytest.mark.parametrize("size", [0, 1, 128, 129, 1000])
def test_a_plan_admits_the_same_things_in_any_order_or_none_and_no_more(size):
    plan = reach(range(size)).plan

    reach(reversed(range(size))).require_within(plan)
    reach([]).require_within(plan)
    for other in (range(size + 1), range(1, size + 2), [size]):
        with pytest.raises(RevisionConflict, match="new dry run"):
            reach(other).require_within(plan)
    assert len(plan) <= 2080


def test_a_plan_admits_a_part_of_what_it_lists():
    reach([3, 77]).require_within(reach(range(128)).plan)


@pytest.mark.parametrize("other", [{"target": "omar"}, {"key": b"another company's"}])
def test_a_plan_is_good_for_one_request(other):
    with pytest.raises(RevisionConflict, match="another request"):
        reach([], **other).require_within(reach([]).plan)
