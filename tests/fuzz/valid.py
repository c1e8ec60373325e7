"""For every route, a request that succeeds: its example, with real ids and digests."""

import itertools
import json
import uuid
from urllib.parse import quote

from app.core.capabilities import CAPABILITIES
from app.wiring import ROUTES
from tests.support.api import SHARED, succeeded
from tests.support.deployment import OPERATOR_TOKEN
from tests.support.operator import operate

SUBJECT = "fuzzer"
# These come last, since each may take away what the routes before it need.
_RANKS = {"snapshot_roll_back_as_agent": 1, "snapshot_roll_back": 2, "freeze_set": 3}
_RANKS |= {"erasure_redact": 4, "erasure_forget": 5, "hold_place": 6, "hold_release": 6}
# These would call whatever URL a generated request has set. Their own tests give them a listener.
_CALLING_OUT = {"sso_redirect", "sso_start", "sso_finish", "webhook_test"}
ROUTES_IN_ORDER = sorted(
    (route for route in ROUTES if route.name not in _CALLING_OUT),
    key=lambda route: _RANKS.get(route.name, 0),
)

_BY_NAME = {route.name: route for route in ROUTES}
# The member that names what a route creates. Under a used name, most requests end in a 409.
_NEW_NAME = {
    "context_register": "id",
    "conversation_append": "request_id",
    "conversation_withdraw": "request_id",
    "evaluation_submit": "submission.case_id",
    "experience_bind_artifact": "binding.id",
    "experience_register": "request.id",
    "learner_propose_change": "change.request_id",
    "login_create_account": "username",
    "note_save": "name",
    "policy_register": "id",
    "procedure_propose": "proposal.id",
    "strategy_propose": "strategy.id",
    "tool_open_development": "request.id",
    "tool_register_artifact": "artifact.id",
    "tool_register_executor": "profile.id",
}
_PATH_IDS = {"context_read": "invoices", "policy_read": "standard", "tool_read_executor": "sandbox"}


class ValidRequests:
    """A request is a dict of `path_parameters`, `query` and perhaps `body`."""

    def __init__(self, company):
        self._company = company
        self._numbers = itertools.count()
        self._real = dict.fromkeys(("subject_id", "reporter_subject_id", "evaluator_id"), SUBJECT)

    async def plant(self):
        """Stores what the examples refer to."""
        company, real = self._company, self._real
        self._admin = await company.key(SUBJECT, *CAPABILITIES, grants=[SHARED])
        self._agent = await company.key(SUBJECT)
        real |= {"tenant_id": company.id, "credential_id": self._agent.credential["id"]}
        for name in ("policy_register", "context_register", "tool_register_executor"):
            await self._store(name)
        for name, member, digest in [
            ("tool_register_artifact", "artifact", "artifact_digest"),
            ("tool_open_development", "receipt", "executor_profile_digest"),
            ("experience_register", "receipt", "context_digest"),
            ("experience_report", "event", "event_digest"),
        ]:
            real[digest] = (await self._store(name))[member][digest]
        real["change_id"] = (await self._store("learner_propose_change"))["change"]["id"]
        real["row_id"] = (await self._store("ledger_rows"))["page"]["items"][0]["id"]
        for name in (
            "tool_command_development",
            "experience_bind_artifact",
            "procedure_propose",
            "evaluation_submit",
            "strategy_propose",
            "note_save",
            "value_write",
            "conversation_append",
            "snapshot_take",
            "snapshot_take_as_agent",
            "ledger_checkpoint",
        ):
            await self._store(name)

    async def make(self, name):
        """A request, and the token to send it with. Makes anew whatever the request uses up."""
        request = self._example(name)
        if name in _NEW_NAME:
            *parents, last = _NEW_NAME[name].split(".")
            holder = request["body"]
            for parent in parents:
                holder = holder[parent]
            holder[last] = f"new-{next(self._numbers)}"
        token = await self._complete(name, request)
        return request, token or self._client(name).secret

    async def _complete(self, name, request):
        body, path = request.get("body"), request["path_parameters"]
        match name:
            case _ if name in _PATH_IDS:
                path["id"] = _PATH_IDS[name]
            case _ if "/credentials/{id}" in _BY_NAME[name].path_format:
                path["id"] = (await self.create("credential_issue"))["credential"]["id"]
            case _ if "/login-accounts/{id}" in _BY_NAME[name].path_format:
                path["id"] = (await self.create("login_create_account"))["account"]["id"]
            case "login_start_session":
                account = (await self.create("login_create_account"))["account"]
                body["username"] = account["username"]
            case _ if _BY_NAME[name].declared.permission.operator:
                # Never the test's own company, which a changed request could suspend.
                tenant = {"tenant_id": f"new-{uuid.uuid4().hex}"}
                if name == "operator_create_company":
                    body |= tenant
                elif _BY_NAME[name].param_convertors:
                    succeeded(await operate(self._admin.http, **tenant, subject_id=SUBJECT))
                    path |= tenant
                return OPERATOR_TOKEN
            case "login_end_session" | "login_change_own_password":
                return (await self.create("login_start_session"))["session"]["token"]
            case "evaluation_submit":
                body["submission"]["evidence_ref"] = f"runs/{body['submission']['case_id']}"
            case "experience_report":
                receipt = (await self.create("experience_register"))["receipt"]
                body["attempt_id"] = receipt["request"]["id"]
            case "tool_command_development":
                receipt = (await self.create("tool_open_development"))["receipt"]
                body["request_id"] = receipt["request"]["id"]
            case "catalog_suspend":
                receipt = (await self.create("procedure_propose"))["receipt"]
                body["resource"]["id"] = receipt["request"]["id"]
            case "learner_decide_change" | "review_decide_change":
                body["change_id"] = (await self.create("learner_propose_change"))["change"]["id"]
            case "note_patch" | "note_forget" | "note_read":
                body["name"] = (await self.create("note_save"))["change"]["subject"]
            case "incident_undo":
                origin = (await self.create("note_save"))["change"]["id"]
                done = await self._admin.ok("/company/contain", change_id=origin)
                body["snapshot_id"] = done["containment"]["undo_snapshot_id"]
            case "note_decide":
                body["change_id"] = (await self.create("note_save"))["change"]["id"]
            case "hold_release":
                body["hold_id"] = (await self.create("hold_place"))["hold"]["id"]
            case "webhook_create":  # A company has only so many.
                for each in succeeded(await self._admin.get("/company/webhooks"))["webhooks"]:
                    await self._admin.ok("/company/webhooks/delete", webhook_id=each["id"])
            case "webhook_delete":
                body["webhook_id"] = (await self.create("webhook_create"))["webhook"]["id"]
            case "erasure_redact":
                body["thread"]["thread"] = self._example("conversation_append")["body"]["thread"]
        return None

    async def _store(self, name):
        return await self._send(name, self._example(name))

    async def create(self, name):
        request, _ = await self.make(name)
        return await self._send(name, request)

    async def _send(self, name, request):
        path = _BY_NAME[name].path.removeprefix("/api/v1")
        return succeeded(await self._client(name).post(path, **request["body"]))

    def _client(self, name):
        return self._admin if _BY_NAME[name].declared.permission.company_wide else self._agent

    def _example(self, name):
        example = _BY_NAME[name].declared.example
        body = {} if example is None else {"body": {"contract_version": 1, **example}}
        return self._made_real({"path_parameters": {}, "query": {}, **body})

    def _made_real(self, value):
        if isinstance(value, dict):
            return {key: self._real.get(key) or self._made_real(value[key]) for key in value}
        return list(map(self._made_real, value)) if isinstance(value, list) else value


async def send(http, route, request, token):
    path = {name: quote(str(value), safe="") for name, value in request["path_parameters"].items()}
    return await http.request(
        route.method,
        route.path_format.format(**path),
        params=request["query"],
        content=json.dumps(request["body"]) if "body" in request else None,
        headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
    )
