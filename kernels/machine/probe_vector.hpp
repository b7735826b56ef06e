#pragma once

#include <algorithm>

#include "kernels/implementations/implementations.hpp"
#include "kernels/machine/machine.hpp"
#include "kernels/operations/inputs.hpp"

namespace twoclock {

// A vector on each rank, worked on by `tuned` with no communication.
struct ProbeVector {
  ProbeVector(Machine& machine, double bytes_per_rank)
      : algebra(std::get<0>(make_tuned({*machine.backend, Communicator::self()}))),
        layout(Layout::even(static_cast<std::int64_t>(bytes_per_rank / sizeof(double)), 1, 0)),
        vector(algebra->vector(layout)) {
    fill_x(*vector, layout, Inputs::standard);
  }

  std::unique_ptr<Algebra<double>> algebra;
  Layout layout;
  std::unique_ptr<Vector<double>> vector;
};

// A rank's share of an array that is several times all caches.
inline double beyond_cache_bytes(const Machine& machine) {
  constexpr double kAssumedCacheBytes = 256 << 20;
  const double cache_bytes = machine.cache_bytes ? static_cast<double>(*machine.cache_bytes)
                                                 : kAssumedCacheBytes * machine.devices;
  return 4 * cache_bytes / machine.ranks.all.size();
}

}  // namespace twoclock
