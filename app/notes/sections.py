"""A note as the block shows it."""

from app.notes.markdown import NOTE_LEVEL, contained


def section(name: str, content: str, description: str) -> str:
    as_text = description.replace("\\", "\\\\").replace("<", "\\<").replace("\x00", "\ufffd")
    described = f": {as_text}" if as_text else ""
    heading = f"{'#' * NOTE_LEVEL} {name} ({len(content.encode())} bytes){described}"
    return f"\n{heading}\n\n{contained(content)}\n"
