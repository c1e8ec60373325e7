"""Prometheus metrics. Every label takes its values from the code, never from a request."""

import hmac
import os

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Counter, Histogram
from prometheus_client.exposition import generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route as PlainRoute

from app.core.errors import Unauthorized
from app.web.authentication import bearer_token

SHARED_DIRECTORY = "PROMETHEUS_MULTIPROC_DIR"
"""The variable that names where several workers keep their counts. The library reads it too."""

_BUCKETS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30)


class Metrics:
    def __init__(self, token: str) -> None:
        self._token = token
        self.route = PlainRoute("/metrics", self._scrape)
        self._registry = CollectorRegistry()
        own: CollectorRegistry | None = self._registry
        if SHARED_DIRECTORY in os.environ:
            # Whichever worker is scraped answers for all, from the files that they write.
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
            own = None
        self._requests = Counter(
            "ledger_requests",
            "Requests answered.",
            ["method", "route", "status", "code"],
            registry=own,
        )
        self._seconds = Histogram(
            "ledger_request_duration_seconds",
            "Time from a request's headers to the end of its response.",
            ["method", "route"],
            buckets=_BUCKETS,
            registry=own,
        )

    def count(
        self, *, method: str, route: str | None, status: int, code: str | None, seconds: float
    ) -> None:
        method = method if method in ("GET", "POST") else "other"
        self._requests.labels(method, route or "none", status, code or "").inc()
        self._seconds.labels(method, route or "none").observe(seconds)

    async def _scrape(self, request: Request) -> Response:
        if not hmac.compare_digest(bearer_token(request.scope), self._token):
            raise Unauthorized("the token is not the one in LEDGER_METRICS_TOKEN")
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
