"""Learning Ledger. Nothing in this package is public: use HTTP, the command or the files."""

import sys
from pathlib import Path

# The client that belongs to this release must win over another that is installed.
# A wheel carries it inside the package; a checkout keeps it at the top.
_package = Path(__file__).parent
_bundled = _package / "bundled"
sys.path.insert(0, str(_bundled if _bundled.is_dir() else _package.parent / "client/src"))
