# The generator does not know JSON Lines. With this, a stream comes back as text.
content_type_overrides:
  application/x-ndjson: text/plain
