from app.procedures.kinds import EVALUATION_SUBMISSION, PAIRED_EVALUATION, PROCEDURE, STRATEGY
from app.procedures.routes import router
from app.web.feature import Feature

PROCEDURES = Feature(
    routers=[router], kinds=[PROCEDURE, STRATEGY, EVALUATION_SUBMISSION, PAIRED_EVALUATION]
)
