"""Each list and each background job has a benchmark at ten times its usual size."""

from app.wiring import BACKGROUND, ROUTES
from bench import jobs, lists


def test_every_paged_route_is_measured():
    def is_paged(model):
        fields = getattr(model, "model_fields", {})
        within = (field.annotation for field in fields.values())
        return "limit" in fields or "cursor" in fields or any(map(is_paged, within))

    paged = {route.name for route in ROUTES if is_paged(route.body_model or route.query_model)}
    here = {lists.COMPANIES, *(page.route.name for page in lists.PAGES)}
    assert paged - here == lists.ELSEWHERE.keys()


def test_every_background_job_is_measured():
    assert {job.task for job in jobs.JOBS} == set(BACKGROUND)
