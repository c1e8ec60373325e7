from tests.images.conftest import imaging, spare, target  # noqa: F401
from tests.values.conftest import earlier  # noqa: F401
