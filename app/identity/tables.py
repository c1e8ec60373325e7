from typing import NamedTuple

import sqlalchemy as sa

from app.store import UNSEALED, Chained, Seal, index


class CredentialRow(NamedTuple):
    id: str
    subject_id: str
    verifier: str
    body: bytes
    seal: Seal = UNSEALED


CREDENTIALS = Chained(
    "credentials",
    CredentialRow,
    sa.Index("credentials_by_id", "id", unique=True),
    index("credentials_by_subject", "subject_id", "id"),
    key=("id",),
    isolated=False,
    personal=False,
)
