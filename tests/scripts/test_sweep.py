import json
import os
import shlex
import sys
from pathlib import Path

from support import SMALL, SOURCE, TWOCLOCK, ScriptTest

FAKE_MPS = """#!/bin/sh
if [ "$1" = -d ]; then touch "$CUDA_MPS_PIPE_DIRECTORY/control"; echo start >>"$MPS_CALLS"
else rm "$CUDA_MPS_PIPE_DIRECTORY/control" && cat >>"$MPS_CALLS"; fi
"""


class UnderMpiexec(ScriptTest):
    def test_interleaves_names_the_best_and_resumes(self):
        self.require_cpu_build()
        arguments = ["--ranks", "1,2", "--repeat", "2", "--cpu-program", TWOCLOCK, "--out", "a b", "--", *SMALL]
        first = self.script("sweep", *arguments)
        self.assertEqual(first.returncode, 0, first.stderr)
        self.assertRegex(first.stderr, r"(?s)cpu-1_1.*cpu-2_1.*cpu-1_2.*cpu-2_2")
        self.assertRegex(first.stdout, r"CPU, . rank.* (best|tie)\n")
        self.assertEqual(json.loads((self.folder / "a b/1n_cpu-2_1.json").read_text())["context"]["ranks"], 2)

        (self.folder / "a b/1n_cpu-1_2.json").unlink()
        self.assertEqual(self.script("sweep", *arguments).stderr, "sweep: [3/4] 1n_cpu-1_2: ok\n")
        other = self.script("sweep", *arguments, "--cache", "cold")
        self.assertEqual(other.returncode, 2)
        self.assertIn("other options", other.stderr)

    def test_does_not_resume_on_a_changed_matrix(self):
        self.require_cpu_build()
        arguments = ["--ranks", "1", "--repeat", "1", "--out", "out", "--", "--op", "MatMult", "--matrix", "a.mtx"]
        for value, status in [(2, 0), (2, 0), (3, 2)]:
            (self.folder / "a.mtx").write_text(f"%%MatrixMarket matrix array real general\n1 1\n{value}\n")
            outcome = self.script("sweep", *arguments, "--max-time", "0.001")
            self.assertEqual(outcome.returncode, status, outcome.stderr)
        self.assertIn("another content of the matrix", outcome.stderr)


class OnFakeGpus(ScriptTest):
    def setUp(self):
        super().setUp()
        fake = shlex.quote(str(Path(__file__).with_name("fake_gpu_twoclock.py")))
        self.executable("twoclock", f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {fake} "$K" "$@"\n')
        (self.folder / "twoclock-results").symlink_to(TWOCLOCK + "-results")
        self.executable("nvidia-cuda-mps-control", FAKE_MPS)
        (self.folder / "mine.ini").write_text("[machine]\ngpus_per_node = 2\nlaunch = env K={ranks_per_gpu}\n")
        self.environment.update(PATH=f"{self.folder}:{os.environ['PATH']}", MPS_CALLS=str(self.folder / "calls"))

    def sweep(self, *arguments):
        return self.script("sweep", "--machine", "mine.ini", "--program", "twoclock", "--out", "out", *arguments)

    def test_records_each_kind_of_failure_and_goes_on(self):
        self.environment.update(FAULT_AT_2="hang", FAULT_AT_3="crash", FAULT_AT_4="misplace")
        outcome = self.sweep("--ranks-per-gpu", "2,3,4,1", "--repeat", "1", "--timeout", "3")
        self.assertEqual(outcome.returncode, 1)
        for cause in ["no end after 3 s", "out of luck", "ranks_per_gpu was 1, not 4"]:
            self.assertIn(cause, outcome.stdout)
        self.assertEqual(self.files("out/*.json"), ["1n_1-per-gpu_1.json"])
        self.assertEqual(len(self.files("out/*.failed")), 3)

    def test_stops_only_the_mps_that_it_started(self):
        (self.folder / "control").touch()
        self.environment["CUDA_MPS_PIPE_DIRECTORY"] = str(self.folder)
        outcome = self.sweep("--ranks-per-gpu", "2", "--mps", "on,off", "--repeat", "2")
        self.assertEqual(outcome.returncode, 0, outcome.stdout)
        self.assertRegex(outcome.stdout, r"2 per GPU, MPS .* best\n")
        self.assertEqual((self.folder / "calls").read_text().split(), ["start", "quit"] * 2)
        self.assertTrue((self.folder / "control").exists())

    def test_stops_mps_after_a_hang(self):
        self.environment["FAULT_AT_2"] = "hang"
        self.sweep("--ranks-per-gpu", "2", "--mps", "on", "--repeat", "1", "--timeout", "2")
        self.assertEqual((self.folder / "calls").read_text().split(), ["start", "quit"])

    def test_ranks_of_a_node_share_one_daemon(self):
        wait_for_all = (
            'touch rank$$; while [ "$(ls rank* | wc -l)" -lt 3 ]; do sleep 0.05; done; test -e mps/pipe/control'
        )
        wrapper = [SOURCE / "scripts/lib/with-mps", self.folder / "mps", "sh", "-c", wait_for_all]
        outcome = self.command(os.environ["TWOCLOCK_LAUNCH"], os.environ["TWOCLOCK_MPIEXEC"], 3, *wrapper)
        self.assertEqual(outcome.returncode, 0, outcome.stderr)
        self.assertEqual((self.folder / "calls").read_text().split(), ["start", "quit"])


class Commands(ScriptTest):
    def commands(self, machine, *arguments):
        outcome = self.script("sweep", "--machine", machine, "--out", "out", "--repeat", "1", "--dry-run", *arguments)
        self.assertEqual(outcome.returncode, 0, outcome.stderr)
        self.assertEqual(self.files("*"), [".builds"])
        return outcome.stdout.splitlines()

    def test_summit(self):
        staged, aware = self.commands("summit", "--ranks-per-gpu", "4", "--halo", "staged,gpu-aware")
        self.assertRegex(staged, r"^jsrun -n6 -r6 -a4 -c7 -g1 '?/")
        self.assertIn("-g1 --smpiargs=-gpu ", aware)

    def test_every_point_runs_one_global_problem(self):
        for machine in {path.stem for path in (SOURCE / "scripts/machines").iterdir()} - {"local", "slurm"}:
            lines = self.commands(machine, "--ranks-per-gpu", "1,2", "--ranks", "8", "--nodes", "1,2")
            self.assertEqual(len(lines), 6)
            self.assertEqual(len({line.split("--suite-devices")[1] for line in lines}), 1)

    def test_all_ranks_go_from_one_to_all_cores_with_one_thread_each(self):
        lines = self.commands("frontier", "--ranks", "all")
        counts = [int(line.split("--ntasks=")[1].split()[0]) for line in lines]
        self.assertEqual(counts, [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 56])
        self.assertTrue(all(line.endswith("--threads 1") for line in lines))

    def test_only_gpu_aware_points_switch_crays_gpu_support_on(self):
        self.environment["MPICH_GPU_SUPPORT_ENABLED"] = "1"
        for machine in (["frontier"], ["slurm", "--gpus-per-node", "2", "--cores-per-node", "4"]):
            lines = self.commands(*machine, "--ranks-per-gpu", "1", "--ranks", "1", "--halo", "staged,gpu-aware")
            self.assertEqual([line.split()[0][-1] for line in lines], ["0", "1", "0", "0"])

    def batch_script(self, machine, *arguments):
        outcome = self.script("sweep", "--machine", machine, "--out", "out", *arguments)
        self.assertEqual(outcome.returncode, 0, outcome.stderr)
        return outcome.stdout + (self.folder / "out/job.sh").read_text()

    def test_each_scheduler_gets_its_queue(self):
        for machine, arguments, lines in [
            ("polaris", [], ["#PBS -q debug-scaling", "#PBS -l place=scatter", "#PBS -l filesystems="]),
            ("polaris", ["--queue", "prod"], ["#PBS -q prod\n#PBS -l place"]),
            ("perlmutter", ["--queue", "debug"], ["#SBATCH --qos=debug"]),
            ("lumi", [], ["#SBATCH --partition=standard-g"]),
            ("tuolumne", ["--minutes", "90"], ["flux batch out/job.sh", "# flux: --time-limit=90m"]),
            ("summit", [], ["#BSUB -alloc_flags gpudefault"]),
        ]:
            script = self.batch_script(machine, "--ranks-per-gpu", "2", *arguments)
            for line in lines:
                self.assertIn(line, script)

    def test_a_job_loads_the_modules_of_its_build(self):
        facts = self.folder / "tree/share/twoclock/build.txt"
        facts.parent.mkdir(parents=True)
        facts.write_text("modules=gcc/16:rocm/6.4\nlibrary_path=/a b\n")
        script = self.batch_script("frontier", "--ranks-per-gpu", "1", "--program", "tree/bin/twoclock")
        self.assertIn("gfx90a\nmodule load gcc/16 rocm/6.4\nexport LD_LIBRARY_PATH='/a b'", script)

    def test_a_batch_script_keeps_names_as_text(self):
        name = "a'; touch owned; $(touch owned) \n#SBATCH x.mtx"
        arguments = ["--machine", "frontier", "--ranks-per-gpu", "1", "--nodes", "1,4", "--out", "out"]
        self.assertIn(
            "sbatch out/job.sh", self.script("sweep", *arguments, "--account", "ab1", "--", "--matrix", name).stdout
        )
        script = (self.folder / "out/job.sh").read_text()
        self.assertIn("#SBATCH --nodes=4\n#SBATCH --time=1:00:00\n#SBATCH --account=ab1\n", script)
        self.assertEqual(shlex.split(script[script.index("exec ") :])[-1], name)
        self.assertEqual(self.script("sweep", *arguments, "--account", "a\nrm x").returncode, 2)

    def test_keeps_a_batch_script_that_the_user_has_edited(self):
        arguments = ["--machine", "frontier", "--ranks-per-gpu", "1", "--out", "out"]
        for minutes in (5, 6):
            self.assertEqual(self.script("sweep", *arguments, "--minutes", minutes).returncode, 0)
        script = self.folder / "out/job.sh"
        script.write_text(script.read_text() + "# mine\n")
        self.assertIn("--force", self.script("sweep", *arguments).stderr)
        self.assertIn("# mine", script.read_text())
        self.assertEqual(self.script("sweep", *arguments, "--force").returncode, 0)
        self.assertNotIn("# mine", script.read_text())

    def test_refuses_what_cannot_work(self):
        (self.folder / "typo.ini").write_text("[machine]\nlanuch = srun\n")
        for arguments, cause in [
            (["--machine", "nowhere", "--ranks", "1"], "not a file"),
            (["--machine", "typo.ini", "--ranks", "1"], "unknown key lanuch"),
            (["--machine", "slurm", "--ranks", "1"], "--cores-per-node"),
            (["--machine", "frontier", "--ranks-per-gpu", "1", "--mps", "on"], "NVIDIA"),
            (["--machine", "frontier", "--ranks-per-gpu", "8"], "more than its 56 cores"),
            (["--ranks", "1", "--nodes", "2"], "scheduler"),
            (["--ranks", "1", "--", "--json", "x"], "--json"),
            (["--ranks", "1", "--account", "a"], "--account has no effect"),
        ]:
            outcome = self.script("sweep", "--out", "out", *arguments)
            self.assertEqual(outcome.returncode, 2)
            self.assertIn(cause, outcome.stderr)
