"""Drills of what an administrator sets and takes back."""

from standardwebhooks import Webhook, WebhookVerificationError

from bench.soak.drill import Broken, Drill, expect
from bench.soak.rig import Rig


class Holding(Drill):
    """A hold that outlasted its release would keep the person's expired values from erasure."""

    async def run(self) -> None:
        name = self.account.people[0].name  # One of those who stay.
        target = {"type": "user", "user_id": name}
        hold = (await self.post("/company/holds", target=target, reason="A claim"))["hold"]
        expect(await self._held() == [hold["id"]], "the hold is not listed exactly once")
        await self.refused("legal_hold", "/company/learners/forget", user_id=name, project_id=None)
        await self.post("/company/holds/release", hold_id=hold["id"])
        expect(not await self._held(), "a released hold is listed")

    async def _held(self) -> list[str]:
        return [hold["id"] for hold in (await self.get("/company/holds"))["page"]["items"]]


class OwnPassword(Drill):
    async def prepare(self, rig: Rig) -> None:
        spec = {"subject_id": "auditor", "capabilities": ["company_audit"], "grants": []}
        await self.post("/login-accounts", username="auditor", password="password-0", spec=spec)

    async def run(self) -> None:
        old, new = f"password-{self.round - 1}", f"password-{self.round}"
        token = await self._log_in(old)
        status, _ = await self.caller.post(
            token, "/login/password", current_password=old, new_password=new
        )
        # A first try that was stored has ended the session. The login below tells whether it was.
        expect(status in (200, 401), f"/login/password answered {status}")
        status, _ = await self.caller.get(token, "/identity")
        expect(status == 401, "a session outlived its password")
        await self.get("/identity", await self._log_in(new))

    async def _log_in(self, password: str) -> str:
        who = {"tenant_id": self.account.company_id, "username": "auditor"}
        return (await self.post("/login", **who, password=password))["session"]["token"]


class SignOnSettings(Drill):
    async def run(self) -> None:
        settings = {
            "issuer": self.account.receiver.url,  # Nobody signs on, so it is never called.
            "client_id": f"client-{self.round}",
            "roles_claim": "groups",
            "roles": {"staff": "viewer"},
        }
        provider = (await self.post("/company/sso", **settings, client_secret="none"))["provider"]
        shown = (await self.get("/company/sso"))["provider"]
        expect(shown == provider | settings, "the settings are not those that were set")
        await self.post("/company/sso/remove")
        expect((await self.get("/company/sso"))["provider"] is None, "removed settings are shown")


class SpareWebhook(Drill):
    async def prepare(self, rig: Rig) -> None:
        self._receiver = await rig.receiver()

    async def run(self) -> None:
        # This never befalls the company, so only samples arrive.
        actions = ["company.suspend"]
        created = await self.post("/company/webhooks", url=self._receiver.url, actions=actions)
        id = created["webhook"]["id"]
        result = (await self.post("/company/webhooks/test", webhook_id=id))["result"]
        arrived = {each[0]["webhook-id"]: each for each in self._receiver.requests}
        expect(result["delivered"] and result["event_id"] in arrived, "the sample did not arrive")
        headers, body = arrived[result["event_id"]]
        try:
            Webhook(created["secret"]).verify(body, headers)
        except WebhookVerificationError as failure:
            raise Broken(f"the sample is not genuine: {failure}") from None
        spares = await self._spares()  # A retry may have made a second one.
        expect(id in spares, "the webhook is not listed")
        for each in spares:
            await self.post("/company/webhooks/delete", webhook_id=each)
        expect(not await self._spares(), "a deleted webhook is listed")

    async def _spares(self) -> list[str]:
        webhooks = (await self.get("/company/webhooks"))["webhooks"]
        return [each["id"] for each in webhooks if each["url"] == self._receiver.url]
