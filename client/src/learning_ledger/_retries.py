"""When a request that failed is sent again."""

import random

import httpx

from learning_ledger._answers import NEVER_SENT, lost, read_failure
from learning_ledger._route import Request
from learning_ledger.errors import LedgerError, LoginBusy, RetrievalBusy

FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 8.0
MOST_WAITING_SECONDS = 60.0

_BROKEN = (httpx.NetworkError, httpx.RemoteProtocolError)
# The first and the last are how a proxy says that it lost the service.
_UNAVAILABLE = (502, 503, 504)
# Its own, so as not to disturb a caller's seeded sequence.
_JITTER = random.SystemRandom()


class Attempts:
    """One request's failures. Each method gives the seconds to wait, or raises the error."""

    def __init__(self, url: str, request: Request, retries: int) -> None:
        self._url = url
        self._repeatable = request.repeatable
        self._retries_left = retries
        self._pause = FIRST_PAUSE_SECONDS
        self._waited = 0.0
        self._sent = False

    def after_loss(self, failure: Exception) -> float:
        error = lost(self._url, failure, sent_before=self._sent)
        if isinstance(failure, NEVER_SENT):
            return self._wait_or_raise(error, safe=True)
        self._sent = True
        # An answer that timed out has already taken all the time that the caller allows.
        return self._wait_or_raise(error, safe=self._repeatable and isinstance(failure, _BROKEN))

    def after_refusal(self, response: httpx.Response) -> float:
        error = read_failure(self._url, response)
        if response.status_code == 429 or isinstance(error, RetrievalBusy | LoginBusy):
            safe = True  # It was turned away before any work began.
        else:
            self._sent = True
            safe = self._repeatable and response.status_code in _UNAVAILABLE
        asked = response.headers.get("Retry-After", "")
        return self._wait_or_raise(error, safe=safe, least=float(asked) if asked.isdecimal() else 0)

    def _wait_or_raise(self, error: LedgerError, *, safe: bool, least: float = 0) -> float:
        # At random, so that clients which failed together do not return together.
        seconds = max(least, self._pause * _JITTER.uniform(0.5, 1))
        if not safe or self._retries_left <= 0 or self._waited + seconds > MOST_WAITING_SECONDS:
            raise error
        self._retries_left -= 1
        self._waited += seconds
        self._pause = min(self._pause * 2, LONGEST_PAUSE_SECONDS)
        return seconds
