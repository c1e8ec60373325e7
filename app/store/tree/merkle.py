"""The Merkle tree of RFC 6962, apart from where it is stored."""

from collections.abc import Iterable, Sequence
from functools import reduce
from hashlib import sha256
from typing import NamedTuple

from app.core.marks import RefBytes

EMPTY_ROOT = sha256().digest()

# Smaller subtrees are hashed again from their leaves, which spares seven nodes in eight.
SMALLEST_STORED = 16


class Span(NamedTuple):
    """The leaves from `start` up to, but not including, `end`."""

    start: int
    end: int

    @property
    def width(self) -> int:
        return self.end - self.start

    @property
    def split(self) -> int:
        """Where the right child starts: after the largest power of two below the width."""
        return self.start + (1 << (self.width - 1).bit_length() - 1)

    def subtrees(self) -> list["Span"]:
        """The full subtrees that make it up, from left to right."""
        start, subtrees = self.start, []
        while start < self.end:
            width = 1 << (self.end - start).bit_length() - 1
            subtrees.append(Span(start, start + width))
            start += width
        return subtrees


class Node(NamedTuple):
    """The hash of a full subtree. No two of them have the same `split`."""

    split: int
    hash: RefBytes


class Frontier:
    """A tree's right edge, which is all that it takes to add leaves and to know the root."""

    def __init__(self, size: int = 0, hashes: Sequence[bytes] = ()) -> None:
        """`hashes` are those of `Span(0, size).subtrees()`."""
        self.size = size
        widths = (subtree.width for subtree in Span(0, size).subtrees())
        self._by_width = dict(zip(widths, hashes, strict=True))

    @property
    def root(self) -> bytes:
        return join([self._by_width[width] for width in sorted(self._by_width, reverse=True)])

    def extend(self, leaves: Iterable[bytes]) -> list[Node]:
        """Adds leaves by their data, and gives the nodes that are now to be stored."""
        hashes = [sha256(b"\x00" + leaf).digest() for leaf in leaves]
        start, width = self.size, 1
        self.size += len(hashes)
        nodes: list[Node] = []
        while hashes:
            if width in self._by_width:
                hashes.insert(0, self._by_width.pop(width))
                start -= width
            if len(hashes) % 2:
                self._by_width[width] = hashes.pop()
            hashes = list(map(_parent, hashes[::2], hashes[1::2]))
            width *= 2
            if width >= SMALLEST_STORED:
                nodes += map(Node, range(start + width // 2, self.size, width), hashes)
        return nodes


def join(hashes: Sequence[bytes]) -> bytes:
    """A span's hash, from those of its `subtrees`."""
    if not hashes:
        return EMPTY_ROOT
    return reduce(lambda right, left: _parent(left, right), reversed(hashes))


def root_of(leaves: Iterable[bytes]) -> bytes:
    frontier = Frontier()
    frontier.extend(leaves)
    return frontier.root


def inclusion_path(index: int, size: int) -> list[Span]:
    """The spans whose hashes prove a leaf, from its sibling up."""
    path, span = [], Span(0, size)
    while span.width > 1:
        span, sibling = _descend(span, index)
        path.append(sibling)
    return path[::-1]


def consistency_path(from_size: int, to_size: int) -> list[Span]:
    """The spans whose hashes prove that the larger tree begins with the smaller."""
    if from_size == 0:
        return []
    path, span = [], Span(0, to_size)
    while span.end != from_size:
        span, sibling = _descend(span, from_size - 1)
        path.append(sibling)
    if span.start > 0:  # Otherwise this is the smaller tree itself, whose root is known.
        path.append(span)
    return path[::-1]


def _descend(span: Span, index: int) -> tuple[Span, Span]:
    """The child that holds the leaf, and the other."""
    left, right = Span(span.start, span.split), Span(span.split, span.end)
    return (left, right) if index < span.split else (right, left)


def _parent(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()
