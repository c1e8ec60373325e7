"""Whose a value is, which the program says by its namespace."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from learning_ledger.errors import SetupError

Namespace = tuple[str, ...]
UserOf = Callable[[Namespace], str | None]

ANY_LABEL = "*"
# What indexing, unpacking or looking up labels raises for a namespace of another shape.
_OTHER_SHAPE = (LookupError, ValueError)


@dataclass(frozen=True)
class Owners:
    user_of: UserOf | None

    def __post_init__(self) -> None:
        if self.user_of is not None and not callable(self.user_of):
            raise SetupError("user_of must be a function from a namespace to its user, or None")

    def of(self, namespace: Sequence[str]) -> str | None:
        """None is the agent itself."""
        user = self.user_of(tuple(namespace)) if self.user_of else None
        if user is not None and not isinstance(user, str):
            raise SetupError(f"user_of must give a string or None, not {type(user).__name__}")
        return user

    def of_written(self, namespace: Namespace) -> str | None:
        """Refuses a namespace that a search of one of its prefixes would miss."""
        user = self.of(namespace)
        for length in range(len(namespace)):
            if self.of_all_below(namespace[:length]) not in (None, user):
                raise SetupError(
                    f"user_of gives {namespace!r} another owner than all else below "
                    f"{namespace[:length]!r}; have it give None for that prefix"
                )
        return user

    def of_all_below(self, prefix: Namespace) -> str | None:
        """The user whom a prefix names. None if it names nobody, so that anyone may lie below."""
        user = None
        try:
            user = self.of(prefix)
            # A function that counts from the end takes any prefix's last label for the user.
            return user if user is None or self.of((*prefix, ANY_LABEL)) == user else None
        except _OTHER_SHAPE:
            return user

    def agrees(self, namespace: Sequence[str], user: str | None) -> bool:
        """Whether a stored value is the one that a `get` in its namespace would look for."""
        try:
            return self.of(namespace) == user
        except _OTHER_SHAPE:
            return False
