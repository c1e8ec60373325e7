"""A program on the generated client. It lists and reads everything, and prints what it parsed."""

import json
import sys

from ledger_client import AuthenticatedClient, models
from ledger_client.api.catalog import catalog_query, catalog_read
from ledger_client.types import UNSET


def entries(client, kind):
    cursor = UNSET
    while cursor is not None:
        query = models.CompanyLearningQuery(kind=kind, limit=2, cursor=cursor)
        body = models.CompanyLearningQueryRequest(query=query)
        page = catalog_query.sync(client=client, body=body).page
        yield from page.entries
        cursor = page.next_cursor


def read(client, entry):
    resource = models.CompanyLearningResourceInput.from_dict(entry.resource.to_dict())
    body = models.CompanyLearningReadRequest(resource=resource)
    return catalog_read.sync(client=client, body=body)


def main(url, token):
    options = {"trust_env": False}
    with AuthenticatedClient(url, token, httpx_args=options) as client:
        for kind in models.CompanyLearningKind:
            for entry in entries(client, kind):
                answer = read(client, entry)
                parsed = {"class": type(answer.details).__name__, "answer": answer.to_dict()}
                print(json.dumps(parsed))


main(*sys.argv[1:])
