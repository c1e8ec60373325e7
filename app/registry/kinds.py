from app.records.kind import Kind, Listing
from app.registry.schemas import ContextEntry, PolicyEntry

POLICY = Kind(
    name="policy",
    model=PolicyEntry,
    scoped=False,
    bindable=True,
    describe=lambda entry: Listing(
        entry.id,
        entry.id,
        entry.recorded_at_millis,
        people=[entry.author, entry.payload.parameters.evaluator_id],
    ),
)
CONTEXT = Kind(
    name="context",
    model=ContextEntry,
    scoped=False,
    bindable=True,
    describe=lambda entry: Listing(
        entry.id, entry.payload.task, entry.recorded_at_millis, people=[entry.author]
    ),
)
