from app.experiences.kinds import BINDING, EXPERIENCE, EXPERIENCE_EVENT
from app.experiences.routes import router
from app.web.feature import Feature

EXPERIENCES = Feature(routers=[router], declares=[EXPERIENCE, EXPERIENCE_EVENT, BINDING])
