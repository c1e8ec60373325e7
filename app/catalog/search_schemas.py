from typing import Self

from pydantic import model_validator

from app.catalog.schemas import (
    CompanyLearningEntry,
    CompanyLearningFilter,
    CompanyResponse,
    ResourceKind,
)
from app.core.bounds import invalid
from app.core.text import words
from app.core.types import Millis, Model, Term
from app.web.paging import Paged, Paging
from app.web.schemas import ApiRequest


class CompanyLearningSearch(Paging):
    """Each word of the filter's `text` must begin a word of the title, id or instructions."""

    kind: ResourceKind | None = None
    filter: CompanyLearningFilter | None = None
    status: Term | None = None

    @model_validator(mode="after")
    def _filter_fits(self) -> Self:
        if self.filter is not None:
            self.filter.require_fit(self.kind)
            if self.filter.text is not None and not words(self.filter.text):
                raise invalid("filter.text must hold a letter or a digit")
        return self


class CompanyLearningSearchRequest(ApiRequest):
    query: CompanyLearningSearch


class CompanyLearningSearchPage(Paged[CompanyLearningEntry]):
    pass


class CompanyLearningSearchResponse(CompanyResponse):
    page: CompanyLearningSearchPage


class CompanyLearningSummaryRequest(ApiRequest):
    pass


class CompanyLearningCount(Model):
    kind: str
    status: str
    count: int


class CompanyLearningSummaryResponse(CompanyResponse):
    counts: list[CompanyLearningCount]
    observed_at_millis: Millis
