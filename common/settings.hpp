#pragma once

// The settings of a case, with the names that options, tables and files use for them.

#include <array>
#include <cstddef>
#include <optional>
#include <string>

namespace twoclock {

enum class Precision { double_, single };
enum class Cache { warm, cold };
enum class Partition { rows, nonzeros, boxes };
// Whether each kernel is queued by itself, or several iterations as one graph.
enum class Queueing { stream, graph };
// How `vendor` stores a matrix.
enum class VendorFormat { csr, bsr, sell };
// `gpu_aware` and `mpi` both hand MPI the buffers themselves: the first on a GPU, the second on a
// CPU.
enum class Transport { staged, gpu_aware, mpi, shared_memory };

constexpr std::array<const char*, 2> names_of(Precision /*any*/) { return {"double", "single"}; }
constexpr std::array<const char*, 2> names_of(Cache /*any*/) { return {"warm", "cold"}; }
constexpr std::array<const char*, 2> names_of(Queueing /*any*/) { return {"stream", "graph"}; }
constexpr std::array<const char*, 3> names_of(VendorFormat /*any*/) {
  return {"csr", "bsr", "sell"};
}
constexpr std::array<const char*, 3> names_of(Partition /*any*/) {
  return {"rows", "nonzeros", "boxes"};
}
constexpr std::array<const char*, 4> names_of(Transport /*any*/) {
  return {"staged", "gpu-aware", "mpi", "shared-memory"};
}

template <class T>
concept Setting = requires(T setting) { names_of(setting); };

template <Setting T>
std::string name_of(T setting) {
  return names_of(setting).at(static_cast<std::size_t>(setting));
}

template <Setting T>
std::optional<T> setting_named(const std::string& name) {
  for (std::size_t index = 0; index < names_of(T{}).size(); ++index) {
    if (name == names_of(T{}).at(index)) return static_cast<T>(index);
  }
  return std::nullopt;
}

constexpr int scalar_bytes(Precision precision) { return precision == Precision::single ? 4 : 8; }

}  // namespace twoclock
