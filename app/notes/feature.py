from app.learners.sight import NOTE_PROJECTS, NOTE_STEPS
from app.memory.documents import KeepRule
from app.notes.recalling import RECALLED_NOTES
from app.notes.routes import router
from app.notes.service import keep_rule
from app.notes.tables import NOTE_FACTS, NOTE_SECTIONS
from app.web.feature import Feature

NOTES = Feature(
    routers=[router],
    declares=[
        RECALLED_NOTES,
        NOTE_FACTS,
        NOTE_SECTIONS,
        NOTE_STEPS,
        NOTE_PROJECTS,
        KeepRule("notes", keep_rule),
    ],
)
