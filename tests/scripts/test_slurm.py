import json
import os
import shutil
from pathlib import Path

from support import SMALL, TWOCLOCK, ScriptTest

NAMESPACES = ["unshare", "--net", "--uts", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]


class UnderSlurm(ScriptTest):
    def test_a_submitted_sweep_runs_and_checks_its_placement(self):
        self.require_cpu_build()
        self.require(
            os.geteuid() == 0 and all(map(shutil.which, ["slurmctld", "slurmd", "munged", "ip"])), "Slurm and root"
        )
        is_open_mpi = "libmpi.so.40" in self.command("ldd", TWOCLOCK).stdout
        self.environment["SLURM_MPI_TYPE"] = "pmix" if is_open_mpi else "pmi2"
        machine = [
            "--machine",
            "slurm",
            "--cores-per-node",
            "4",
            "--gpus-per-node",
            "2",
            "--repeat",
            "1",
            "--timeout",
            "60",
        ]
        programs = ["--program", TWOCLOCK, "--cpu-program", TWOCLOCK]
        written = self.script(
            "sweep", *machine, *programs, "--ranks", "1,2", "--ranks-per-gpu", "2", "--out", "out", "--", *SMALL
        )
        self.assertIn("sbatch", written.stdout)

        submit = "sbatch --wait --output job.txt out/job.sh; test -s job.txt"
        job = self.command(*NAMESPACES, Path(__file__).with_name("one-node-slurm"), "sh", "-c", submit)
        self.assertEqual(job.returncode, 0, job.stderr)
        output = (self.folder / "job.txt").read_text()
        self.assertEqual(self.files("out/*.json"), ["1n_cpu-1_1.json", "1n_cpu-2_1.json"], output)
        self.assertIn("best, spread unknown", output)
        # Slurm starts two ranks on each of its stand-in GPUs, but the CPU build uses none.
        self.assertIn("ranks_per_gpu was None, not 2", output)
        self.assertEqual(json.loads((self.folder / "out/1n_2-per-gpu_1.partial").read_text())["context"]["ranks"], 4)
