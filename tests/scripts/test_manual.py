import importlib.util
import os
import re
from pathlib import Path

from support import SOURCE, TWOCLOCK, ScriptTest

PAGES = [SOURCE / "README.md", SOURCE / "CHANGELOG.md", *sorted((SOURCE / "docs").glob("*.md"))]
# The real script would configure the build under test afresh.
RUN = """#!/bin/bash
ranks=1
[[ $1 != --ranks ]] || { ranks=$2 && shift 2; }
[[ $* =~ --save-matrix|--check-clocks ]] || set -- --max-time 0.001 "$@"
exec "$TWOCLOCK_LAUNCH" "$TWOCLOCK_MPIEXEC" "$ranks" "$TWOCLOCK" "$@"
"""
MATRIX = "%%MatrixMarket matrix coordinate real symmetric\n3 3 4\n1 1 2\n2 2 2\n3 1 -1\n3 3 2\n"


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


class Manual(ScriptTest):
    def test_every_command_runs(self):
        self.require_cpu_build()
        self.require(importlib.util.find_spec("matplotlib"), "matplotlib")
        (self.folder / "scripts").mkdir()
        self.executable("scripts/run", RUN)
        for path in ("scripts/sweep", "scripts/report", "results"):
            (self.folder / path).symlink_to(SOURCE / path)
        (self.folder / "A.mtx").write_text(MATRIX)
        self.environment["PATH"] = f"{Path(TWOCLOCK).parent}:{os.environ['PATH']}"
        blocks = [
            block for page in PAGES for block in re.findall(r"(?s)```sh\n(.*?)```", page.read_text(encoding="utf-8"))
        ]
        self.assertGreater(len(blocks), 10)
        for block in blocks:
            with self.subTest(block):
                outcome = self.command("bash", "-ec", block)
                self.assertEqual(outcome.returncode, 0, outcome.stderr)
                if "default suite" in block:
                    report = outcome.stdout.partition("Results are in")[0]
                    self.assertLess(len(report.splitlines()), 69)

    def test_every_link_has_its_target(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {path}")
                if anchor:
                    self.assertIn(anchor, anchors(target), page.name)

    def test_the_citation_names_this_version(self):
        self.assertIn("version: " + (SOURCE / "version.txt").read_text(), (SOURCE / "CITATION.cff").read_text())
