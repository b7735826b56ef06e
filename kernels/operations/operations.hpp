#pragma once

#include <functional>
#include <vector>

#include "kernels/operations/operation.hpp"

namespace twoclock {

// For the memory estimate: what a case holds, in vectors and in copies of its matrix.
struct Footprint {
  double vectors;
  double matrices = 0;
  bool has_basis = false;
};

inline constexpr const char* kKsp = "KSP";

struct OperationKind {
  const char* name;
  const char* summary;
  std::vector<ProblemKind> works_on;
  Footprint footprint;
  // Null for KSP, whose work cannot be counted, and which is measured in a way of its own.
  std::function<std::unique_ptr<Operation>(const OperationSetup&)> make;
  bool runs_by_default = false;
  // Which of the default suite's problems it takes; null for all.
  bool (*suits_default)(const ProblemSource&) = nullptr;
  bool is_solver = false;
};

// For an operation that is a class template over the scalar type, made from an Algebra, a setup and
// `more`.
template <template <class> class Typed, class... More>
auto maker_of(More... more) {
  return [=](const OperationSetup& setup) -> std::unique_ptr<Operation> {
    return std::visit(
        [&]<class Scalar>(std::unique_ptr<Algebra<Scalar>>& algebra) -> std::unique_ptr<Operation> {
          return std::make_unique<Typed<Scalar>>(*algebra, setup, more...);
        },
        setup.algebra);
  };
}

// Fifty products with the suite's largest matrix would take a CPU several seconds a sample.
inline bool is_quick_to_solve(const ProblemSource& source) {
  return source.matrix.grid && source.matrix.grid->nx <= 64;
}

const std::vector<OperationKind>& operations();

}  // namespace twoclock
