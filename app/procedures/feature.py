from app.procedures.kinds import EVALUATION_SUBMISSION, PAIRED_EVALUATION, PROCEDURE
from app.procedures.routes import router
from app.web.feature import Feature

PROCEDURES = Feature(routers=[router], kinds=[PROCEDURE, EVALUATION_SUBMISSION, PAIRED_EVALUATION])
