"""The terms by which a search finds a resource: its words, and a facet for each filter."""

from collections.abc import Iterable

from app.core.scope import Space
from app.core.text import words
from app.records.tables import TERM_SEPARATOR


def facet(name: str, value: str) -> str:
    """No word begins with `=`, and no value holds the separator of terms."""
    return f"={name}:{value}"


def status_facet(kind: str, status: str) -> str:
    """One term for both, so that a kind alone is a prefix of it."""
    return facet("kind", f"{kind}:{status}")


def terms_of(kind: str, status: str, space: Space | None, text: str, people: Iterable[str]) -> str:
    terms = {status_facet(kind, status), *words(text)}
    # A forget reports what still names the person. No user's name holds the separator.
    owner = space.owner if space else None
    terms.update(
        facet("person", name) for name in people if name != owner and TERM_SEPARATOR not in name
    )
    if space is not None:
        terms.update(facet(name, value) for name, value in space.members.items() if value)
    return TERM_SEPARATOR.join(sorted(terms))


def with_status(terms: str, kind: str, old: str, new: str) -> str:
    kept = set(terms.split(TERM_SEPARATOR)) - {status_facet(kind, old)}
    return TERM_SEPARATOR.join(sorted(kept | {status_facet(kind, new)}))
