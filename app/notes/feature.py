from app.learners.sight import NOTE_PROJECTS, NOTE_STEPS
from app.notes.forgetting import drop_empty_counts, report_project_notes
from app.notes.on_behalf import export_project_notes
from app.notes.routes import router
from app.notes.service import keep_rule
from app.notes.tables import NOTE_COUNTS, NOTE_FACTS, NOTE_SAMPLES, NOTE_SECTIONS, NOTE_TERMS
from app.web.feature import Feature

NOTES = Feature(
    routers=[router],
    tables=[
        NOTE_TERMS,
        NOTE_SAMPLES,
        NOTE_FACTS,
        NOTE_SECTIONS,
        NOTE_COUNTS,
        NOTE_STEPS,
        NOTE_PROJECTS,
    ],
    forget_hooks=[report_project_notes, drop_empty_counts],
    export_hooks=[export_project_notes],
    keep_rules={"notes": keep_rule},
)
