"""The changes to a JSON Schema that would break a program written against it.

A keyword with no rule here must stay as it is, so an unforeseen change fails rather than passes.
"""

from math import inf

_REMARKS = {"title", "description", "example", "examples", "deprecated", "discriminator"}
_FLOORS = {"minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"}
_CEILINGS = {"maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"}
_RESTRICTIONS = {"pattern", "format", "uniqueItems"}
_INNER = {"items": "[]", "additionalProperties": ".*", "propertyNames": " (its keys)"}
_DEFAULTS = ("default", "x-default")
_RULED = {"type", "const", "enum", *_DEFAULTS, "properties", "required", *_INNER}
_RULED |= _REMARKS | _FLOORS | _CEILINGS | _RESTRICTIONS
# Variants with no tag, which an answer holds only where a newer program has stored one.
_ONLY_IF_STORED = {"#/components/schemas/ConversationItem"}


class Comparison:
    """Of what a client sends, where all must still be accepted, or else of what it receives.

    Each break is text that follows the name of the value, as in ".limit: is now required".
    """

    def __init__(self, old_named=None, new_named=None, *, sent):
        self._old_named, self._new_named, self._sent = old_named, new_named, sent
        self._known = {}

    def breaks(self, old, new):
        old, new = ({} if schema is True else schema for schema in (old, new))
        if old is False:  # Nothing was allowed there, so whatever came is an addition.
            return []
        if new is False:
            return [": is no longer allowed"]
        if "$ref" in old or "$ref" in new:
            return self._of_named(old, new)
        if any(keyword in schema for schema in (old, new) for keyword in ("anyOf", "oneOf")):
            return list(self._of_unions(old, new))
        return self._of_types(old, new) or [
            *self._of_values(old, new),
            *self._of_members(old, new),
            *(self._of_bounds(old, new) if self._sent else ()),
            *(
                f": `{keyword}` changed"
                for keyword in sorted((old.keys() | new.keys()) - _RULED)
                if old.get(keyword) != new.get(keyword)
            ),
        ]

    def _of_named(self, old, new):
        pair = repr((old, new))
        if pair not in self._known:
            self._known[pair] = []  # For a schema that holds itself.
            self._known[pair] = self.breaks(
                _resolved(old, self._old_named), _resolved(new, self._new_named)
            )
        return self._known[pair]

    def _of_unions(self, old, new):
        yield from self._of_default(old, new)
        olds, news = _variants(old), _variants(new)
        for variant in olds:
            if self._sent or variant.get("type") != "null":
                yield from _nearest(self.breaks(variant, each) for each in news)
        # A client can pass over a new variant only if a tag tells it from the ones it knows.
        if not self._sent and "discriminator" not in old:
            for variant in news:
                if variant.get("$ref") not in _ONLY_IF_STORED:
                    yield from _nearest(self.breaks(each, variant) for each in olds)

    def _of_types(self, old, new):
        was, now = old.get("type", "anything"), new.get("type", "anything")
        narrow, wide = (was, now) if self._sent else (now, was)
        fits = wide in (narrow, "anything") or (narrow, wide) == ("integer", "number")
        return [] if fits else [f": the type was {was}, and is {now}"]

    def _of_values(self, old, new):
        yield from self._of_default(old, new)
        was, now = _choices(old), _choices(new)
        if was and now:
            yield from (f": the value {value!r} is gone" for value in was if value not in now)
        elif now and self._sent:
            yield f": is now limited to {now}"
        elif was and not self._sent:
            yield f": is no longer limited to {was}"

    def _of_default(self, old, new):
        was, now = (each.get("default", each.get("x-default")) for each in (old, new))
        if self._sent and was is not None and was != now:
            yield f": the default was {was!r}, and is {now!r}"

    def _of_members(self, old, new):
        members = new.get("properties", {})
        for name, member in old.get("properties", {}).items():
            found = self.breaks(member, members[name]) if name in members else [": is gone"]
            yield from (f".{name}{each}" for each in found)

        was, now = set(old.get("required", ())), set(new.get("required", ()))
        if self._sent:
            yield from (f".{name}: is now required" for name in sorted(now - was))
        else:
            yield from (f".{name}: may now be absent" for name in sorted(was - now & set(members)))

        for keyword, step in _INNER.items():
            if keyword in old or keyword in new:
                found = self.breaks(old.get(keyword, True), new.get(keyword, True))
                yield from (step + each for each in found)

    def _of_bounds(self, old, new):
        tighter = [name for name in _FLOORS if new.get(name, -inf) > old.get(name, -inf)]
        tighter += [name for name in _CEILINGS if new.get(name, inf) < old.get(name, inf)]
        tighter += [name for name in _RESTRICTIONS if new.get(name) and new[name] != old.get(name)]
        return [f": `{name}` is now {new[name]!r}" for name in sorted(tighter)]


def _resolved(schema, named):
    beside = {keyword: value for keyword, value in schema.items() if keyword != "$ref"}
    return named[schema["$ref"].rpartition("/")[2]] | beside if "$ref" in schema else schema


def _variants(schema):
    shared = {k: v for k, v in schema.items() if k not in {"anyOf", "oneOf", *_DEFAULTS, *_REMARKS}}
    return [each | shared for each in schema.get("anyOf") or schema.get("oneOf") or [{}]]


def _choices(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _nearest(candidates):
    """The breaks of the likeliest counterpart: one of the same type, with the fewest."""
    return min(
        candidates, key=lambda found: (any(f.startswith(": the type") for f in found), len(found))
    )
