"""Real matrices and logs, where a folder ../shared/data holds them beside the checkout."""

import csv
import json
import unittest

from support import SOURCE, TWOCLOCK, ScriptTest

DATA = SOURCE.parent / "shared/data"


@unittest.skipUnless(DATA.is_dir(), "needs the public files")
class PublicFiles(ScriptTest):
    def setUp(self):
        super().setUp()
        with (DATA / "expected.tsv").open() as table:
            self.rows = list(csv.DictReader(table, delimiter="\t"))

    def test_every_matrix_gives_its_checksum_in_every_implementation(self):
        expected = {row["file"].split("/")[1]: row for row in self.rows if row["rows"]}
        matrices = [word for row in expected.values() for word in ("--matrix", DATA / row["file"])]
        cases = ["--op", "MatMult", "--impl", "kokkos-kernels,kokkos-native,vendor,tuned,petsc", "--max-time", "0.001"]
        for ranks in (1, 2, 3):
            outcome = self.twoclock(ranks, *cases, *matrices, "--json", "r.json")
            self.assertEqual(outcome.returncode, 0, outcome.stderr)
            results = json.loads((self.folder / "r.json").read_text())["results"]
            self.assertEqual(sum(not result["mat_type"] for result in results), 5 * len(expected))
            for result in results:
                if result["status"] == "skipped" and result["impl"] in ("vendor", "petsc"):
                    continue
                row = expected[result["problem"]["name"]]
                for size in ("rows", "columns", "nonzeros"):
                    self.assertEqual(result["problem"][size], int(row[size]), row)
                self.assertAlmostEqual(
                    result["checksum"], float(row["checksum"]), delta=1e-12 * float(row["checksum"]), msg=row
                )

    def test_every_bad_matrix_is_refused_with_its_cause(self):
        for row in (row for row in self.rows if not row["rows"]):
            outcome = self.twoclock(2, "--matrix", DATA / row["file"])
            self.assertEqual(outcome.returncode, 2, row)
            self.assertIn(row["checksum"].split(": ")[1], outcome.stderr)

    def test_every_row_of_every_log_is_read(self):
        for log in sorted((DATA / "logview").glob("*.txt")):
            self.assertEqual(self.command(TWOCLOCK + "-results", "import", log, "--json", "r.json").returncode, 0, log)
            self.assertEqual(json.loads((self.folder / "r.json").read_text())["context"]["unread_rows"], [], log)

    def test_every_log_is_explained_on_one_screen(self):
        for log in [*(DATA / "logview").glob("*.txt"), *(DATA / "cases").glob("*.log")]:
            outcome = self.command(TWOCLOCK + "-results", "explain", log)
            self.assertEqual(outcome.returncode, 0, log)
            self.assertLess(len(outcome.stdout.splitlines()), 50, log)
