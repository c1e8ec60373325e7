"""What a route asks of its caller. Every route declares one of these."""

from dataclasses import dataclass

from app.core.capabilities import COMPANY_WIDE, OVERSIGHT, Capability


@dataclass(frozen=True)
class Permission:
    public: bool = False
    operator: bool = False
    """It takes the operator's token, and is served only if there is one."""
    company_wide: tuple[Capability, ...] = ()
    """Checked before the body is read."""
    scoped: tuple[Capability, ...] = ()
    """Checked for the `scope` of the body, once that is known to be well formed."""
    by_request: tuple[Capability, ...] = ()
    """The endpoint itself requires at least one of these, for a scope, by what is asked."""

    def describe(self) -> str:
        if self.public:
            return "Needs no token."
        if self.operator:
            return "Needs the token in `LEDGER_OPERATOR_TOKEN`, and is 404 without that setting."
        if self.by_request:
            return f"Needs {_listed(self.by_request, 'or')} for the scope, as described."
        if self.scoped:
            return f"Needs {_listed(self.scoped, 'and')} for the scope."
        needed = _listed(self.company_wide, "and") or "a valid token"
        implied = not set(self.company_wide).isdisjoint(OVERSIGHT)
        return f"Needs {needed}, or `credential_admin`." if implied else f"Needs {needed}."


PUBLIC = Permission(public=True)
OPERATOR = Permission(operator=True)
ANY_CREDENTIAL = Permission()


def needs(*capabilities: Capability) -> Permission:
    return Permission(
        company_wide=tuple(each for each in capabilities if each in COMPANY_WIDE),
        scoped=tuple(each for each in capabilities if each not in COMPANY_WIDE),
    )


def endpoint_requires(*capabilities: Capability) -> Permission:
    return Permission(by_request=capabilities)


def _listed(capabilities: tuple[Capability, ...], word: str) -> str:
    return f" {word} ".join(f"`{capability}`" for capability in capabilities)


ADMINISTRATOR = needs("credential_admin")
COMPANY_AUDIT = needs("company_audit")
COMPANY_READ = needs("company_read")
COMPANY_REVIEW = needs("company_review")
COMPANY_ERASE = needs("company_erase")
