"""Replacing one passage of a note."""

from app.core.errors import ApiError, InvalidState
from app.core.types import Model
from app.notes.schemas import MAX_CONTENT_BYTES, NoteBody


class Patch(Model):
    old_text: str
    new_text: str

    def applied_to(self, note: NoteBody, *, unfit: type[ApiError]) -> NoteBody:
        """Raises `unfit` if the result is not valid content."""
        count = _occurrences(self.old_text, note.content)
        if count != 1:
            advice = (
                "add some of the text around it to single one out"
                if count
                else "read the note again and copy the passage exactly, whitespace included"
            )
            raise InvalidState(
                f"old_text: must occur exactly once in the note, but occurs {count} times; {advice}"
            )
        content = note.content.replace(self.old_text, self.new_text)
        if not content:
            raise unfit("new_text: the patch would leave the note empty; forget the note instead")
        if (size := len(content.encode())) > MAX_CONTENT_BYTES:
            raise unfit(
                f"new_text: the patched note would have {size} bytes, and {MAX_CONTENT_BYTES} is "
                "the most; shorten it, or save a part as another note"
            )
        return note.replace(content=content)


def _occurrences(passage: str, text: str) -> int:
    """Unlike `str.count`, this counts those that overlap."""
    count, position = 0, -1
    while (position := text.find(passage, position + 1)) >= 0:
        count += 1
    return count
