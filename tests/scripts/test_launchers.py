import os

from support import SOURCE, TWOCLOCK, ScriptTest

FAKE_MPIEXEC = '#!/bin/sh\nif [ "$1" = --version ]; then echo "$VERSION"; else printf "%s\\n" "$*"; fi\n'


class Launchers(ScriptTest):
    def test_refuses_the_launcher_of_another_mpi(self):
        plain = dict(self.environment)
        for variables, status in [
            ({"SLURM_STEP_NUM_TASKS": "4"}, 2),
            ({"SLURM_STEP_NUM_TASKS": "1"}, 0),
            # A batch script's own shell.
            ({"SLURM_NTASKS": "4"}, 0),
        ]:
            self.environment = {**plain, **variables}
            outcome = self.command(TWOCLOCK, "--version")
            self.assertEqual(outcome.returncode, status, outcome.stderr)
            self.assertEqual(
                "started 4 processes (SLURM_STEP_NUM_TASKS), but MPI sees 1" in outcome.stderr, status == 2
            )

    def test_each_launcher_gets_only_options_that_it_has(self):
        mpiexec = self.executable("mpiexec", FAKE_MPIEXEC)
        for version, options in [
            ("mpiexec (OpenRTE) 4.1.4", "--bind-to none --oversubscribe --allow-run-as-root --quiet "),
            ("mpiexec (Open MPI) 5.0.11", "--bind-to none --oversubscribe --allow-run-as-root "),
            ("HYDRA build details:", ""),
        ]:
            self.environment["VERSION"] = version
            self.assertEqual(self.command(SOURCE / "scripts/lib/launch", mpiexec, 2, "a").stdout, f"-n 2 {options}a\n")

    def test_mps_leaves_the_launchers_descriptors_alone(self):
        self.executable("nvidia-cuda-mps-control", "#!/bin/sh\ncat >/dev/null\n")
        self.environment["PATH"] = f"{self.folder}:{os.environ['PATH']}"
        rank = '"$0" "$PWD/mps" bash -c "echo 8 >&8; echo 9 >&9; echo 10 >&10" 8>>seen 9>>seen 10>>seen'
        self.command("bash", "-c", rank, SOURCE / "scripts/lib/with-mps")
        self.assertEqual((self.folder / "seen").read_text().split(), ["8", "9", "10"])

    def test_finds_another_kokkos_behind_a_library(self):
        for folder in ("ours", "theirs"):
            (self.folder / folder).mkdir()
            self.command("cc", "-shared", "-xc", "/dev/null", "-o", f"{folder}/libkokkoscore.so")
        link = ["-Wl,--no-as-needed", "-Ltheirs", "-lkokkoscore", f"-Wl,-rpath,{self.folder}/theirs"]
        self.command("cc", "-shared", "-xc", "/dev/null", "-o", "libpetsc.so", *link)
        for ours, other in [("ours", f"{self.folder}/theirs/libkokkoscore.so\n"), ("theirs", "")]:
            outcome = self.command(SOURCE / "scripts/lib/other-kokkos", f"{ours}/libkokkoscore.so", "./libpetsc.so")
            self.assertEqual(outcome.stdout, other)
