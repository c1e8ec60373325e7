from typing import Annotated, Literal, Self

from pydantic import Field

from app.core.types import Id, Millis, Model, Name, Text2048
from app.core.unions import PlainPaths
from app.learners.names import Exact, Known
from app.store.erasure.holds import HoldRow
from app.web.paging import Paged, Paging
from app.web.schemas import ApiQuery, ApiRequest, ApiResponse


class HoldCompanyTarget(Model):
    type: Literal["company"]


class HoldProjectTarget(Model):
    type: Literal["project"]
    project_id: Name


class HoldUserTarget(Model):
    """A user, in every project."""

    type: Literal["user"]
    user_id: Name


class HoldUnnamedTarget(Model):
    """A project or a user whom a restored image did not know. The hold covers them all the same."""

    type: Literal["unnamed"]
    hash: str


_Named = HoldCompanyTarget | HoldProjectTarget | HoldUserTarget


class Hold(Model):
    id: str
    target: Annotated[_Named | HoldUnnamedTarget, Field(discriminator="type")]
    reason: str
    placed_by: str | None
    """A credential's id. Null if a restore placed it again."""
    placed_by_account: str | None
    created_at_millis: Millis

    @classmethod
    def of(cls, row: HoldRow) -> Self:
        return cls(
            id=row.id,
            target=_target_of(row),
            reason=(row.reason or b"").decode(),
            placed_by=row.placed_by,
            placed_by_account=row.placed_by_account,
            created_at_millis=row.placed_at,
        )


def _target_of(row: HoldRow) -> _Named | HoldUnnamedTarget:
    if row.type == "company":
        return HoldCompanyTarget(type="company")
    if row.name is None:
        return HoldUnnamedTarget(type="unnamed", hash=row.target)
    if row.type == "project":
        return HoldProjectTarget(type="project", project_id=row.name)
    return HoldUserTarget(type="user", user_id=row.name)


class HoldPlaceRequest(ApiRequest):
    target: Annotated[_Named, Field(discriminator="type"), PlainPaths]
    reason: Text2048
    exact: Exact = False


class HoldResponse(ApiResponse):
    hold: Hold
    known: Known


class HoldQuery(Paging, ApiQuery):
    pass


class HoldPage(Paged[Hold]):
    pass


class HoldPageResponse(ApiResponse):
    page: HoldPage


class HoldReleaseRequest(ApiRequest):
    hold_id: Id


class HoldReleaseResponse(ApiResponse):
    released: bool
    """False if an earlier call released it."""
