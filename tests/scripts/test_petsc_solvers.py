"""--op KSP and PETSc's formats."""

import struct
from pathlib import Path

from support import TWOCLOCK, ScriptTest

PLAIN = Path(TWOCLOCK).with_name("twoclock-plain-ksp")
JACOBI = "-ksp_type cg -pc_type jacobi"
GAMG = "-ksp_type cg -pc_type gamg"


def solvers(*options):
    return ["--op", "KSP", *(word for one in options for word in ("--solver", one))]


def findings(record):
    return {finding["id"]: finding["text"] for finding in record["findings"]}


class WithPetsc(ScriptTest):
    def setUp(self):
        super().setUp()
        self.require_cpu_build()
        self.require(PLAIN.exists(), "PETSc")


class Ksp(WithPetsc):
    def test_counts_and_residuals_are_those_of_a_plain_program(self):
        self.twoclock(1, "--matrix", "poisson7:14:symmetric", "--save-matrix", "A.petsc")
        # Each would change its successor's count if an option or an estimate leaked.
        options = [
            f"{GAMG} -mg_levels_ksp_max_it 5 -ksp_rtol 1e-9",
            GAMG,
            "-ksp_gmres_restart 5",
            "-ksp_type gmres",
            JACOBI,
        ]
        for ranks in (1, 2):
            for result in self.measure(ranks, "--matrix", "A.petsc", *solvers(*options))["results"]:
                iterations, residual = self.launch(ranks, PLAIN, "A.petsc", *result["solver"].split()).stdout.split()
                self.assertEqual(result["iterations"], int(iterations), result["solver"])
                self.assertAlmostEqual(result["solve"]["true_residual"] / float(residual), 1, 3)
                self.assertGreater(result["solve"]["setup_time_s"] * result["solve"]["memory_bytes"], 0)

    def test_one_that_diverges_stops_early_or_fails_does_not_win(self):
        options = [f"{JACOBI} -ksp_max_it 2", f"{JACOBI} -ksp_rtol 0.5", "-ksp_type nonsense", f"{GAMG} -ksp_rtol 1e-8"]
        record = self.measure(2, "--matrix", "poisson7:14", "--rtol", "1e-6", *solvers(*options))
        cut_off, early, unknown, good = record["results"]
        self.assertIn("DIVERGED_ITS after 2 iterations", cut_off["reason"])
        self.assertIn("nonsense", unknown["reason"])
        self.assertTrue(early["solve"]["stops_early"])
        self.assertIn(f"use {options[-1]}:", findings(record)["best-solver"])
        self.assertLess(good["solve"]["goal"]["iterations"], good["iterations"])

        retuned = f"{JACOBI} -ksp_rtol {early['solve']['goal']['ksp_rtol']}"
        self.assertIn(f"-ksp_rtol {early['solve']['goal']['ksp_rtol']:g}", findings(record)["stops-early"])
        self.assertLess(
            self.measure(2, "--matrix", "poisson7:14", *solvers(retuned))["results"][0]["solve"]["true_residual"], 1e-6
        )

    def test_an_unused_option_is_an_error_and_loses_no_result(self):
        record = self.measure(
            2, "--matrix", "poisson7:8", *solvers(f"{JACOBI} -pc_gamg_treshold 0.1", JACOBI), status=2
        )
        self.assertIn("did not use -pc_gamg_treshold", self.last.stderr)
        self.assertEqual([result["status"] for result in record["results"]], ["skipped", "ok"])
        self.assertIn("'cg' is neither", self.twoclock(1, *solvers("-pc_type jacobi cg")).stderr)

    def test_gives_the_levels_of_multigrid(self):
        solve = self.measure(2, "--matrix", "poisson7:20", *solvers(GAMG))["results"][0]["solve"]
        self.assertEqual((solve["levels"][-1]["rows"], solve["levels"][-1]["ranks"]), (8000, 2))
        self.assertEqual(solve["levels"][0]["ranks"], 1)
        self.assertTrue(all(level["host_time_s"] > 0 and level["device_time_s"] > 0 for level in solve["levels"]))
        self.assertIn("-pc_gamg_process_eq_limit", self.last.stdout)

    def test_suggests_solvers_that_suit_the_matrix(self):
        for matrix, wanted, unwanted in [
            ("poisson7:9:symmetric", "cg", "bcgs"),
            ("poisson7:9:unsymmetric", "bcgs", "cg"),
        ]:
            methods = [
                result["solver"].split()[1] for result in self.measure(1, "--op", "KSP", "--matrix", matrix)["results"]
            ]
            self.assertIn(wanted, methods)
            self.assertNotIn(unwanted, methods)

    def test_takes_a_right_hand_side_in_either_format(self):
        values = [float(index % 5 - 1) for index in range(125)]
        (self.folder / "b.petsc").write_bytes(struct.pack(">2i125d", 1211214, 125, *values))
        (self.folder / "b.mtx").write_text(
            "%%MatrixMarket matrix array real general\n125 1\n" + "\n".join(map(str, values))
        )
        for ranks, name in [(1, "b.mtx"), (3, "b.mtx"), (2, "b.petsc")]:
            result = self.measure(
                ranks, "--matrix", "poisson7:5", "--rhs", name, *solvers("-ksp_type cg -pc_type none")
            )["results"][0]
            self.assertAlmostEqual(result["solve"]["residuals"][0] ** 2, sum(value**2 for value in values))
            self.assertRegex(result["solver_inputs"], "^rhs #")
        wrong = self.twoclock(2, "--matrix", "poisson7:6", "--rhs", "b.petsc", *solvers(JACOBI))
        self.assertEqual(wrong.returncode, 2)
        self.assertIn("125 entries", wrong.stderr)

    def test_the_block_size_and_the_near_null_space_reach_gamg(self):
        nodes = [(x, y, z) for z in range(1, 8) for y in range(8) for x in range(8)]
        modes = [lambda x, y, z, k=k: [k == 0, k == 1, k == 2] for k in range(3)]
        modes += [lambda x, y, z: [-y, x, 0], lambda x, y, z: [0, -z, y], lambda x, y, z: [z, 0, -x]]
        entries = [str(int(entry)) for mode in modes for node in nodes for entry in mode(*node)]
        (self.folder / "modes.mtx").write_text(
            "%%MatrixMarket matrix array real general\n1344 6\n" + "\n".join(entries)
        )

        def coarse_rows(*more):
            record = self.measure(2, "--matrix", "elasticity:7", "--block-size", "3", *more, *solvers(GAMG))
            return record["results"][0]["solve"]["levels"][-2]["rows"]

        self.assertEqual(coarse_rows("--near-null-space", "modes.mtx"), 2 * coarse_rows())

    def test_goes_through_a_sweep_a_comparison_and_a_report(self):
        arguments = ["--matrix", "poisson7:8", "--max-time", "0.001", *solvers(JACOBI, GAMG)]
        swept = self.script(
            "sweep", "--ranks", "all", "--cores-per-node", "2", "--repeat", "1", "--out", "out", "--", *arguments
        )
        self.assertEqual(swept.returncode, 0, swept.stderr)
        self.assertRegex(swept.stdout, r'-pc_type gamg": use \d rank')
        compared = self.command(
            TWOCLOCK + "-results", "compare", "out/1n_cpu-1_1.json", "out/1n_cpu-2_1.json", "--format", "csv"
        )
        self.assertEqual([JACOBI in line for line in compared.stdout.splitlines()[1:]], [True, True, False, False])
        report = self.script("report", "out")
        self.require("matplotlib" not in report.stderr, "matplotlib")
        self.assertIn("solvers-2.png", self.files("report/*"))


class Formats(WithPetsc):
    def layouts(self, ranks, *arguments):
        results = self.measure(ranks, "--impl", "petsc", *arguments)["results"]
        self.assertEqual({result["status"] for result in results}, {"ok"})
        for result in results:
            first = next(other for other in results if other["op"] == result["op"])
            self.assertAlmostEqual(result["checksum"] / first["checksum"], 1, 9)
        return {result["layout"]: result for result in results}

    def test_runs_all_that_apply(self):
        for ranks in (1, 2):
            for matrix, wanted in [
                ("elasticity:5:symmetric", {"aij", "baij", "sbaij", "sell"}),
                ("elasticity:5:unsymmetric", {"aij", "baij", "sell"}),
                ("blocks:500", {"aij", "baij", "sell"}),
                ("poisson7:7:symmetric", {"aij", "sbaij", "sell"}),
                ("powerlaw:500:unsymmetric", {"aij", "sell"}),
            ]:
                operations = "MatMult,MatMultAdd,MatMultTranspose"
                self.assertEqual(set(self.layouts(ranks, "--op", operations, "--matrix", matrix)), wanted, matrix)

    def test_counts_the_bytes_of_each(self):
        layouts = self.layouts(1, "--op", "MatMult", "--matrix", "elasticity:8:symmetric")
        share = {name: result["moved_bytes"] / result["bytes"] for name, result in layouts.items()}
        self.assertEqual((share["aij"], layouts["baij"]["block_size"]), (1, 3))
        self.assertAlmostEqual(share["baij"], 8.44 / 12, delta=0.02)
        self.assertAlmostEqual(share["sbaij"], 4.22 / 12, delta=0.05)

    def test_says_why_one_that_was_asked_for_does_not_apply(self):
        record = self.measure(
            2, "--op", "MatMult", "--impl", "petsc", "--mat-type", "sbaij,other", "--matrix", "poisson7:5:unsymmetric"
        )
        self.assertIn("exactly symmetric", record["results"][0]["reason"])
        self.assertIn("other", record["results"][1]["reason"])
