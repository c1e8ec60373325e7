from typing import Annotated, NamedTuple

from app.core.marks import Holds, Ref, RefBytes
from app.sso.schemas import SsoProvider
from app.store import UNANCHORED, Anchor, Chained, index


class ProviderRow(NamedTuple):
    """One version of the settings. Of an ended one only the id stays, for the tombstone file."""

    id: Ref
    live: int
    encrypted_secret: RefBytes
    body: Annotated[bytes, Holds(SsoProvider | None)]
    anchor: Anchor = UNANCHORED


PROVIDERS = Chained(
    "sso_providers",
    ProviderRow,
    index("sso_providers_by_life", "live"),
    key=("id",),
    personal=False,
)
