from app.images.recording import tombstone_file
from app.images.schemas import TombstoneFile
from app.web.permissions import COMPANY_AUDIT
from app.web.routing import Call, Router

router = Router("/api/v1/company", tag="Export and erasure")


@router.get("/tombstones", COMPANY_AUDIT)
async def tombstones_read(call: Call) -> TombstoneFile:
    """Download what a restore must not undo.

    Every forget, redaction, freeze, stopped procedure and later revision of a credential or
    account, as hashes and opaque ids. Save the body as a file, for `image load --tombstones` or
    `tombstones apply`.
    """
    return await tombstone_file(call.service.settings, call.caller.company)
