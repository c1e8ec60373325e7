from app.learners.sight import NOTE_PROJECTS, NOTE_STEPS
from app.memory.documents import KeepRule
from app.notes.routes import router
from app.notes.service import keep_rule
from app.notes.tables import NOTE_COUNTS, NOTE_FACTS, NOTE_SAMPLES, NOTE_SECTIONS, NOTE_TERMS
from app.web.feature import Feature

NOTES = Feature(
    routers=[router],
    declares=[
        NOTE_TERMS,
        NOTE_SAMPLES,
        NOTE_FACTS,
        NOTE_SECTIONS,
        NOTE_COUNTS,
        NOTE_STEPS,
        NOTE_PROJECTS,
        KeepRule("notes", keep_rule),
    ],
)
