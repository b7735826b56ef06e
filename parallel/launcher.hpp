#pragma once

#include <cstdlib>
#include <format>
#include <optional>
#include <string>

namespace twoclock {

// Under another MPI's launcher every process is alone in its own world. Says so, if this launcher's
// count of processes is not MPI's. A batch script's own shell has no count for a step.
inline std::optional<std::string> launcher_mismatch(int mpi_ranks) {
  // The innermost launcher counts: mpiexec may itself run in a Slurm step.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* count = std::getenv(name);
    if (count == nullptr) continue;
    // Other launchers start one task on each node through Slurm, and the ranks from there.
    const bool is_of_helpers = mpi_ranks > 1 && std::string_view(name).starts_with("SLURM");
    if (count == std::to_string(mpi_ranks) || is_of_helpers) return std::nullopt;
    return std::format(
        "the launcher started {} processes ({}), but MPI sees {}. Use the mpiexec of the MPI that "
        "twoclock was built with, or with "
        "srun its --mpi option (see srun --mpi=list)",
        count, name, mpi_ranks);
  }
  return std::nullopt;
}

}  // namespace twoclock
