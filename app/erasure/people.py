"""Whether the company knows the person that an export or a forget names."""

from app.identity import accounts
from app.learners.names import check_names
from app.store import Company, Person
from app.store.guards import is_forgotten


async def check_person(company: Company, person: Person, *, exact: bool) -> bool:
    """Unless `exact`, a name that is nearly a known one is refused."""
    async with company.read() as reader:
        # Their project may have gone with them, and a repeat must still succeed.
        if await is_forgotten(reader, company.person_hash(person)):
            return True
        is_username = await accounts.named(reader, person.user_id) is not None
    user_id = None if is_username else person.user_id
    return await check_names(company, project_id=person.project_id, user_id=user_id, exact=exact)
