#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "kernels/distributed/algebra.hpp"
#include "kernels/operations/problem.hpp"

namespace twoclock {

// The standard inputs give the checksum. The changed ones differ in every entry and have no short
// period, so that a stale or misplaced value shows.
enum class Inputs { standard, changed };

// Per call, over all ranks.
struct Work {
  std::optional<std::int64_t> flops;
  // The least traffic of the plain layout.
  std::int64_t bytes = 0;
  const char* access = kReadOnly;
  std::optional<OwnLayout> own_layout;
  std::optional<Traffic> traffic;
  // The part of `bytes` that goes back where it was read from, and so needs no more cache.
  std::int64_t rewritten_bytes = 0;
};

struct Verdict {
  // Empty if all is well.
  std::string mismatch;
  double checksum = 0;
};

// Making one does not communicate; work(), run() and verify() are collective.
class Operation {
 public:
  virtual ~Operation() = default;

  virtual Work work() const = 0;
  // Loads the inputs, and fills outputs and buffers with huge values.
  virtual void reset(Inputs inputs) = 0;
  virtual void run(Stopwatch& watch) = 0;
  // Checks the one run since reset(inputs) against a host reference.
  virtual Verdict verify(Inputs inputs) const = 0;
};

// What an operation is made from. All of it outlives the operation.
struct OperationSetup {
  AnyAlgebra& algebra;
  const Problem& problem;
  Communicator ranks;
  int index_bits;
};

template <template <class> class Typed>
std::unique_ptr<Operation> make_typed(const OperationSetup& setup) {
  if (auto* algebra = std::get_if<0>(&setup.algebra))
    return std::make_unique<Typed<double>>(**algebra, setup);
  return std::make_unique<Typed<float>>(*std::get<1>(setup.algebra), setup);
}

}  // namespace twoclock
