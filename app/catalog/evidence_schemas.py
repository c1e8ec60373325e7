from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import model_validator

from app.catalog.kinds import EVIDENCE_KINDS
from app.catalog.schemas import (
    Blanked,
    CompanyLearningResource,
    CompanyResponse,
    Listed,
    ScanLimits,
    ScanPage,
    SoughtText,
    details_of,
)
from app.core.bounds import invalid
from app.core.types import Id, Model
from app.records.kind import Address
from app.web.schemas import ApiRequest

if TYPE_CHECKING:
    EvidenceKind = str
    EvidenceDetails = Model
else:
    EvidenceKind = Literal[tuple(EVIDENCE_KINDS)]
    EvidenceDetails = details_of(EVIDENCE_KINDS.values())


class EvidenceOfResource(Model):
    resource: CompanyLearningResource
    kind: EvidenceKind

    @model_validator(mode="after")
    def _kinds_pair(self) -> Self:
        parents = EVIDENCE_KINDS[self.kind].parents
        if self.resource.kind not in parents:
            raise invalid(f"kind {self.kind} needs a resource of kind {' or '.join(parents)}")
        return self


class CompanyLearningEvidenceRef(EvidenceOfResource):
    id: Id

    def address(self, company_id: str) -> Address[Any]:
        parent = self.resource.address(company_id)
        return EVIDENCE_KINDS[self.kind].at(parent.space, self.id, of=parent.id)


class CompanyLearningEvidenceQuery(ScanLimits, EvidenceOfResource):
    text: SoughtText | None = None
    """Looked for in the title, the id and the status, whatever the letter case."""


class _OfEvidence(Model):
    evidence: CompanyLearningEvidenceRef


class CompanyLearningEvidenceEntry(Listed, _OfEvidence):
    """A receipt as it was written, whatever its resource did later."""


class CompanyLearningEvidencePage(ScanPage):
    entries: list[CompanyLearningEvidenceEntry]


class CompanyLearningEvidenceQueryRequest(ApiRequest):
    query: CompanyLearningEvidenceQuery


class CompanyLearningEvidenceQueryResponse(CompanyResponse):
    page: CompanyLearningEvidencePage


class CompanyLearningEvidenceReadRequest(ApiRequest):
    evidence: CompanyLearningEvidenceRef


class CompanyLearningEvidenceReadResponse(CompanyResponse):
    evidence: CompanyLearningEvidenceRef
    details: EvidenceDetails
    redacted: Blanked = False
