import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
TWOCLOCK = os.environ["TWOCLOCK"]
SMALL = ["--op", "MatMult", "--impl", "tuned", "--matrix", "poisson7:8", "--max-time", "0.01"]


class ScriptTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="twoclock test ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(("SLURM_", "LSB_", "PBS_"))
        }
        # The scripts look for the programs here, under the back end's name.
        (self.folder / ".builds").mkdir()
        for backend in ("openmp", "cuda", "hip"):
            if backend in self.command(TWOCLOCK, "--version").stdout:
                (self.folder / ".builds" / backend).symlink_to(Path(TWOCLOCK).parents[1])
        self.environment["TWOCLOCK_BUILD_DIR"] = str(self.folder / ".builds")

    def script(self, name, *arguments):
        return self.command(sys.executable, SOURCE / "scripts" / name, *arguments)

    def launch(self, ranks, *words):
        return self.command(os.environ["TWOCLOCK_LAUNCH"], os.environ["TWOCLOCK_MPIEXEC"], ranks, *words)

    def twoclock(self, ranks, *arguments):
        return self.launch(ranks, TWOCLOCK, *arguments)

    def measure(self, ranks, *arguments, status=0):
        """A short run. Returns its record, and keeps what it printed."""
        self.last = self.twoclock(ranks, *arguments, "--max-time", "0.001", "--json", "r.json")
        self.assertEqual(self.last.returncode, status, self.last.stderr)
        return json.loads((self.folder / "r.json").read_text())

    def command(self, *words):
        return subprocess.run(
            [str(word) for word in words],
            cwd=self.folder,
            env=self.environment,
            timeout=300,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            check=False,
        )

    def executable(self, name, content):
        path = self.folder / name
        path.write_text(content)
        path.chmod(0o755)
        return path

    def files(self, pattern):
        return sorted(path.name for path in self.folder.glob(pattern))

    def require(self, present, what):
        """CI installs every optional part, so there a missing one is a failure."""
        if not present:
            self.assertNotIn("TWOCLOCK_EXPECT_ALL", os.environ, f"{what} is missing")
            self.skipTest(f"needs {what}")

    def require_cpu_build(self):
        if "openmp" not in self.command(TWOCLOCK, "--version").stdout:
            self.skipTest("needs the OpenMP build")
