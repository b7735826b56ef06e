#pragma once

#include <optional>
#include <string>

namespace twoclock {

// A row of results/hardware.tsv.
struct KnownGpu {
  std::string name;
  double peak_gbs = 0;
  double cache_mib = 0;
  std::string machines;
};

std::optional<KnownGpu> find_gpu(const std::string& model);
std::optional<KnownGpu> gpu_of_machine(const std::string& machine);
// The highest bandwidth and the largest cache in the table, as bounds for a GPU that is not known.
KnownGpu best_known_gpu();

}  // namespace twoclock
