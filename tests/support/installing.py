"""Installing into new environments, with no network."""

import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement


def _python(*arguments):
    done = subprocess.run([sys.executable, "-m", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def build_wheel(source, directory):
    """By way of the source archive, so that this is shown to be whole too."""
    _python("build", "--no-isolation", "--outdir", directory, source)
    (wheel,) = directory.glob("*.whl")
    return wheel


class Environment:
    """It holds what was installed, and links to this one's copies of just what that requires."""

    def __init__(self, place):
        _python("venv", "--without-pip", place)
        self.python = place / "bin/python"
        self.libraries = Path(sysconfig.get_path("purelib", vars={"base": place}))
        self._place = place
        self._borrowed = set()

    def install(self, source):
        if not isinstance(source, Path):
            # Built here, since the new environment has nothing to build with.
            built = self._place / "built"
            _python("pip", "wheel", "--no-deps", "--no-build-isolation", "-w", built, source)
            (source,) = built.glob("*.whl")
        self._pip("install", "--no-deps", "--no-index", "--no-compile", source)
        name = source.name.partition("-")[0]
        (installed,) = metadata.distributions(name=name, path=[str(self.libraries)])
        self._borrow_for(installed)

    def uninstall(self, name):
        self._pip("uninstall", "--yes", name)

    def _pip(self, *arguments):
        _python("pip", "--python", self.python, *arguments)

    def _borrow_for(self, distribution, extras=()):
        for needed in map(Requirement, distribution.requires or ()):
            marker = needed.marker
            applies = not marker or any(marker.evaluate({"extra": e}) for e in ("", *extras))
            if applies and str(needed) not in self._borrowed:
                self._borrowed.add(str(needed))
                found = metadata.distribution(needed.name)
                assert needed.specifier.contains(found.version), needed
                for name in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
                    if not (link := self.libraries / name).exists():
                        link.symlink_to(found.locate_file(name))
                self._borrow_for(found, needed.extras)
