#include "analysis/cases/hardware.hpp"

#include <algorithm>
#include <iterator>
#include <sstream>
#include <vector>

#include "common/lower_case.hpp"

namespace twoclock {
namespace {

std::vector<std::string> words_of(const std::string& line) {
  std::istringstream in(lower_case(line));
  return {std::istream_iterator<std::string>(in), {}};
}

template <class Suits>
std::optional<KnownGpu> first_row(const Suits& suits) {
  std::istringstream table(
#include "hardware_table.inc"
  );
  for (std::string line; std::getline(table, line);) {
    std::istringstream fields(line);
    KnownGpu gpu;
    const bool is_row = std::getline(fields, gpu.name, '\t') >> gpu.peak_gbs >> gpu.cache_mib &&
                        std::getline(fields, gpu.machines);
    if (is_row && suits(gpu)) return gpu;
  }
  return std::nullopt;
}

}  // namespace

std::optional<KnownGpu> find_gpu(const std::string& model) {
  return first_row([&](const KnownGpu& gpu) {
    const auto words = words_of(gpu.name);
    return std::ranges::all_of(words,
                               [&](const auto& word) { return lower_case(model).contains(word); });
  });
}

KnownGpu best_known_gpu() {
  KnownGpu best;
  first_row([&](const KnownGpu& gpu) {
    best.peak_gbs = std::max(best.peak_gbs, gpu.peak_gbs);
    best.cache_mib = std::max(best.cache_mib, gpu.cache_mib);
    return false;
  });
  return best;
}

std::optional<KnownGpu> gpu_of_machine(const std::string& machine) {
  return first_row([&](const KnownGpu& gpu) {
    const auto machines = words_of(gpu.machines);
    return machine != "-" && std::ranges::contains(machines, lower_case(machine));
  });
}

}  // namespace twoclock
