import importlib.util
import json
import os

from support import SOURCE, TWOCLOCK, ScriptTest


class Report(ScriptTest):
    def test_draws_every_figure_and_keeps_names_as_text(self):
        self.require(importlib.util.find_spec("matplotlib"), "matplotlib")
        name = r"<script>alert(1)</script> $\undefined$"
        for ranks in (1, 2):
            launcher = [os.environ["TWOCLOCK_LAUNCH"], os.environ["TWOCLOCK_MPIEXEC"], ranks]
            cases = [
                "--op",
                "dot,MatMult",
                "--impl",
                "tuned",
                "--n",
                "100,1000",
                "--matrix",
                "poisson7:8",
                "--max-time",
                "0.01",
            ]
            self.command(*launcher, TWOCLOCK, *cases, "--machine", name, "--json", f"{ranks}.json")
        outcome = self.script(
            "report", "1.json", "2.json", SOURCE / "results/devices", "--format", "png,svg,pdf", "--out", "out"
        )
        self.assertEqual(outcome.returncode, 0, outcome.stderr)
        figures = ["machines", "phases-1", "phases-2", "rates-1", "rates-2", "scaling", "transports"]
        for ending in ("png", "svg", "pdf"):
            self.assertEqual(self.files(f"out/*.{ending}"), [f"{figure}.{ending}" for figure in figures])
        page = (self.folder / "out/index.html").read_text(encoding="utf-8")
        self.assertEqual(page.count('src="data:image/png'), page.count("src="))
        self.assertNotIn("<script", page)
        self.assertIn("&lt;script&gt;", page)

        (self.folder / "out/index.html").chmod(0o600)
        (self.folder / "out/rates-9.png").write_text("mine")
        self.assertEqual(self.script("report", SOURCE / "results/devices", "--out", "out").stderr, "")
        self.assertEqual(self.files("out/*"), ["index.html", "machines.png", "rates-9.png"])
        self.assertEqual((self.folder / "out/index.html").stat().st_mode & 0o777, 0o600)

    def test_draws_logs(self):
        self.require(importlib.util.find_spec("matplotlib"), "matplotlib")
        for ranks, seconds in [(2, 8), (4, 5)]:
            (self.folder / f"{ranks}.log").write_text(
                f"app on a opt named n1 with {ranks} processes\nTime (sec): {seconds + 1} 1 {seconds + 1}\n"
                f"KSPSolve 1 1.0 {seconds:.4e} 1.0 0.00e+00 0.0 0.0e+00 0.0e+00 0.0e+00 85 0 0 0 0 85 0 0 0 0 0\n"
            )
        self.assertEqual(self.script("report", "2.log", "4.log").stderr, "")
        self.assertEqual(self.files("report/*.png"), ["log-1.png", "log-2.png", "log-scaling.png", "logs.png"])

    def test_keeps_a_page_that_is_not_its_own(self):
        self.require(importlib.util.find_spec("matplotlib"), "matplotlib")
        (self.folder / "index.html").write_text("mine")
        arguments = [SOURCE / "results/devices", "--out", "."]
        self.assertIn("--force", self.script("report", *arguments).stderr)
        self.assertEqual(self.files("*.*"), [".builds", "index.html"])
        self.assertEqual(self.script("report", *arguments, "--force").returncode, 0)

    def test_opens_a_file_of_schema_1_and_says_how_it_differs(self):
        self.require(importlib.util.find_spec("matplotlib"), "matplotlib")
        self.assertEqual(self.script("report", SOURCE / "tests/cli/schema_1_gpu.json").stderr, "")
        page = (self.folder / "report/index.html").read_text(encoding="utf-8")
        self.assertIn("<td>40</td><td>25</td><td>50</td><td>80</td><td>80</td>", page)
        self.assertIn("from twoclock 0.1", page)

    def test_skips_hidden_files_in_a_folder(self):
        (self.folder / "._a.json").write_bytes(b"\0\5\x16\7")
        self.assertIn("no result files", self.script("report", ".").stderr)
        (self.folder / "a.json").write_text("{")
        self.assertIn("report: ./a.json: not valid JSON", self.script("report", ".").stderr)

    def test_names_a_bad_file(self):
        newer = {"schema": 9, "context": {}, "results": []}
        for content, cause in [
            ("[" * 100000, "not valid JSON"),
            ('{"schema": 2, "context": {}, "results": ' + "[" * 100000 + "]" * 100000 + "}", "not a twoclock result"),
            (json.dumps(newer), "its schema is 9"),
        ]:
            (self.folder / "bad.json").write_text(content)
            outcome = self.script("report", "bad.json")
            self.assertEqual(outcome.returncode, 2)
            self.assertIn(f"bad.json: {cause}", outcome.stderr)
