"""Projects in which the service writes too, so that the journal cannot count their ledger rows."""

from tests.support.api import SHARED

PASTED = SHARED | {"project_id": "pasted"}
BRIEF = SHARED | {"project_id": "brief"}
EXPIRING = SHARED | {"project_id": "expiring"}
CONTAINED = SHARED | {"project_id": "contained"}
PROJECTS = {scope["project_id"] for scope in (PASTED, BRIEF, EXPIRING, CONTAINED)}
