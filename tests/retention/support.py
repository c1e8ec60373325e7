import pytest

from app.conversations.tables import MESSAGES
from app.retention.running import Run

DAY = 86_400_000


class Crash(Exception):
    pass


async def texts(company):
    return sorted(row.text.decode() for row in await company.rows(MESSAGES) if row.text)


async def cut_off(running, company, *, after_pages):
    """A run that dies right after so many commits."""
    commits = []

    def die(company_id, _):
        commits.append(company_id)
        if commits.count(company.id) == after_pages:
            raise Crash

    with running.store.watching(die), pytest.raises(Crash):
        await Run(running.store, company.store, None).complete()
