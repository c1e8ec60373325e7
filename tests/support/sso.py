"""An OpenID Connect provider on loopback, which a test can make misbehave, and a way through it."""

import logging
import threading
from contextlib import contextmanager
from operator import attrgetter
from unittest.mock import patch
from urllib.parse import parse_qsl, urlsplit

import flask
import httpx
import oidc_provider_mock
from authlib.oauth2 import OAuth2Request
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from joserfc import jws, jwt
from joserfc.jwk import RSAKey
from oidc_provider_mock._app import OpenIDCode
from orjson import loads
from werkzeug.serving import make_server

from tests.support.api import Client, succeeded

CLIENT_SECRET = "grey~heron.s3cret_kettle"
ROLES = {"ledger-admins": "admin", "leads": "reviewer", "legal": "privacy", "staff": "viewer"}
SETTINGS = {"client_id": "ledger", "roles_claim": "groups", "roles": ROLES}


@contextmanager
def _mock_fitted_to_authlib():
    """The mock's 0.3.4 relies on what Authlib 1.10 removed. The service uses neither class."""
    moved = {name: property(attrgetter(f"payload.{name}")) for name in ("redirect_uri", "data")}
    split = {
        "get_client_claims": lambda self, _: {"iss": self.get_jwt_config(None)["iss"]},
        "resolve_client_private_key": lambda self, _: self.get_jwt_config(None)["key"],
    }
    with patch.multiple(OAuth2Request, create=True, **moved), patch.multiple(OpenIDCode, **split):
        yield


class Provider:
    """oidc-provider-mock, with what it lacks: it checks PKCE and the secret, and signs as told."""

    def __init__(self):
        self._app = oidc_provider_mock.app(require_nonce=True)
        self._app.before_request(self._before)
        self._app.after_request(self._after)
        self._challenges = {}
        self._first_key, self.spare_key = (RSAKey.generate_key(auto_kid=True) for _ in "ab")
        self.reset()

    def reset(self):
        self.published = [self._first_key]
        self.sign = self.signer(self._first_key)
        self.metadata = {}
        self.secret = CLIENT_SECRET
        self.is_down = False

    @staticmethod
    def signer(key, header=None, **changes):
        """Signs with this key, after changing claims. None drops one."""

        def sign(claims):
            claims = {
                name: value for name, value in (claims | changes).items() if value is not None
            }
            full = {"alg": "RS256", "kid": key.kid, **(header or {})}
            return jwt.encode(full, claims, key, [full["alg"]])

        return sign

    def forge(self, **changes):
        self.sign = self.signer(self.published[0], **changes)

    @contextmanager
    def serving(self):
        logging.getLogger("werkzeug").setLevel(logging.WARNING)
        server = make_server("127.0.0.1", 0, self._app, threaded=True)
        # Another name than the service's, so that a browser takes it for another site.
        self.issuer = f"http://localhost:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=[0.02])
        thread.start()
        try:
            with _mock_fitted_to_authlib():
                yield self
        finally:
            server.shutdown()
            thread.join()
            server.server_close()

    def enrol(self, sub, **claims):
        assert self._app.test_client().put(f"/users/{sub}", json=claims).status_code == 204

    def approve(self, authorization_url, sub):
        """Where the provider sends the browser once this person has signed in."""
        response = self._app.test_client().post(authorization_url, data={"sub": sub})
        assert response.location, response.text[-1000:]
        return response.location

    def _before(self):
        request = flask.request
        if self.is_down:
            return "Down for repairs", 503
        if request.path == "/jwks":
            return {"keys": [key.as_dict(private=False) for key in self.published]}
        if request.path == "/oauth2/token":
            sent = request.form.get("client_secret") or request.authorization.password
            if sent != self.secret:
                return {"error": "invalid_client"}, 401
            challenge = create_s256_code_challenge(request.form["code_verifier"])
            if self._challenges.get(request.form["code"]) != (challenge, "S256"):
                return {"error": "invalid_grant"}, 400
        return None

    def _after(self, response):
        request = flask.request
        if request.path == "/oauth2/authorize" and response.location:
            code = parameters_of(response.location).get("code")
            sent = request.args
            self._challenges[code] = (sent["code_challenge"], sent["code_challenge_method"])
        elif request.path == "/oauth2/token" and response.status_code == 200:
            claims = loads(jws.extract_compact(response.json["id_token"].encode()).payload)
            return flask.jsonify(response.json | {"id_token": self.sign(claims)})
        elif request.path.startswith("/.well-known") and response.status_code == 200:
            return flask.jsonify(response.json | self.metadata)
        return response


def parameters_of(url):
    return dict(parse_qsl(urlsplit(url).query))


async def set_up(company, provider, **changes):
    settings = SETTINGS | {"issuer": provider.issuer, "client_secret": CLIENT_SECRET}
    return await company.admin.ok("/company/sso", **settings | changes)


async def answer_for(http, company_id, provider, sub):
    """Follows the link and signs in at the provider. Gives what the console would then send."""
    started = await http.get("/api/v1/login/sso", params={"tenant_id": company_id})
    assert started.status_code == 303, started.text
    back = httpx.URL(provider.approve(started.headers["location"], sub))
    relayed = await http.get(back.path, params=back.params)
    return dict(parse_qsl(relayed.headers["location"].partition("#/signing-in?")[2]))


async def finish(http, answer, **options):
    body = {"contract_version": 1, **answer}
    return await http.post("/api/v1/login/sso/finish", json=body, **options)


async def attempt(company, provider, sub="u-1", **claims):
    provider.enrol(sub, **{"email": "dana@example.com", "groups": ["leads"]} | claims)
    http = company.admin.http
    return await finish(http, await answer_for(http, company.id, provider, sub))


async def sign_on(company, provider, sub="u-1", **claims):
    """The person's session, and their account."""
    session = succeeded(await attempt(company, provider, sub, **claims))["session"]
    return Client(company.admin.http, session["token"]), session["account"]
