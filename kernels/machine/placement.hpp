#pragma once

// Which cores and which GPU a rank takes, out of what its launcher shows it.

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "harness/topology.hpp"

namespace twoclock {

// This rank's place among the ranks of its node that were shown the very same resources.
struct Share {
  int position = 0;
  int sharers = 1;
};

// Neighbouring ranks share a GPU, as they do under srun and jsrun.
inline int choose_gpu(int visible_gpus, Share share) {
  return share.sharers <= visible_gpus ? share.position
                                       : share.position * visible_gpus / share.sharers;
}

inline std::int64_t shared_cpus(const CpuSet& a, const CpuSet& b) {
  return std::ranges::count_if(a, [&](int cpu) { return std::ranges::binary_search(b, cpu); });
}

// Each rank's GPU, given the CPUs of each rank and those near each GPU. Every GPU gets as many
// ranks as choose_gpu would give it, since a crowded GPU costs more than a far one. Then ranks swap
// for as long as that brings them nearer. With GPUs to spare, an idle one may take a rank's place.
inline std::vector<int> assign_gpus(const std::vector<CpuSet>& masks,
                                    const std::vector<CpuSet>& near) {
  const auto ranks = static_cast<int>(masks.size());
  const auto gpus = static_cast<int>(near.size());
  std::vector<int> chosen(std::max(ranks, gpus));
  for (int seat = 0; seat < std::ssize(chosen); ++seat)
    chosen[seat] = choose_gpu(gpus, {seat, std::max(ranks, gpus)});
  const auto nearness = [&](int seat, int gpu) {
    return seat < ranks ? static_cast<double>(shared_cpus(masks[seat], near[gpu])) /
                              static_cast<double>(masks[seat].size())
                        : 0;
  };
  // Smaller differences come from ranks that are not bound, on nodes with some cores set aside.
  constexpr double kWorthASwap = 0.25;
  for (bool has_swapped = true; std::exchange(has_swapped, false);) {
    for (int a = 0; a < ranks; ++a) {
      for (int b = a + 1; b < std::ssize(chosen); ++b) {
        if (nearness(a, chosen[b]) + nearness(b, chosen[a]) <
            nearness(a, chosen[a]) + nearness(b, chosen[b]) + kWorthASwap)
          continue;
        std::swap(chosen[a], chosen[b]);
        has_swapped = true;
      }
    }
  }
  chosen.resize(ranks);
  return chosen;
}

// The CPUs for each of this rank's threads. By default there is one thread for each physical core
// of the rank's share, and all sharers get as many. If there are more threads than cores, each may
// run anywhere in the share, or in the mask when a share is less than a core.
inline std::vector<CpuSet> plan_threads(const std::vector<CpuSet>& cores, Share share,
                                        std::optional<int> requested_threads) {
  const auto joined = [&](int first, int count) {
    CpuSet cpus;
    for (int core = first; core < first + count; ++core) {
      cpus.insert(cpus.end(), cores[core].begin(), cores[core].end());
    }
    std::ranges::sort(cpus);
    return cpus;
  };
  const int all_cores = static_cast<int>(cores.size());
  const int own_cores = all_cores / share.sharers;
  const int first_core = share.position * all_cores / share.sharers;
  const int threads = requested_threads.value_or(std::max(own_cores, 1));

  std::vector<CpuSet> plan(threads,
                           own_cores == 0 ? joined(0, all_cores) : joined(first_core, own_cores));
  for (int thread = 0; threads <= own_cores && thread < threads; ++thread) {
    plan[thread] = joined(first_core + thread * own_cores / threads, own_cores / threads);
  }
  return plan;
}

}  // namespace twoclock
