#pragma once

#include <array>
#include <cstddef>

namespace twoclock {

// What a call is doing. Kernels come first, then copies, then what only the host does.
enum class Phase {
  kernel,
  off_diagonal,
  pack,
  unpack,
  device_to_host,
  host_to_device,
  mpi_post,
  mpi_wait,
  allreduce,
  fence,
  host,
};

inline constexpr std::array kPhaseNames{"kernel",         "off_diagonal",   "pack",     "unpack",
                                        "device_to_host", "host_to_device", "mpi_post", "mpi_wait",
                                        "allreduce",      "fence",          "host"};
inline constexpr std::size_t kPhaseCount = kPhaseNames.size();

constexpr bool is_kernel(Phase phase) { return phase <= Phase::unpack; }
constexpr bool runs_on_stream(Phase phase) { return phase <= Phase::host_to_device; }

}  // namespace twoclock
