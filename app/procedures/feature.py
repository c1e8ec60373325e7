from app.procedures.instruction_terms import INSTRUCTION_TERMS
from app.procedures.kinds import EVALUATION_SUBMISSION, PAIRED_EVALUATION, PROCEDURE, STRATEGY
from app.procedures.routes import router
from app.web.feature import Feature

PROCEDURES = Feature(
    routers=[router],
    declares=[INSTRUCTION_TERMS, PROCEDURE, STRATEGY, EVALUATION_SUBMISSION, PAIRED_EVALUATION],
)
