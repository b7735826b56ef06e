#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "harness/sampler.hpp"
#include "kernels/implementations/implementations.hpp"
#include "parallel/errors.hpp"

namespace twoclock::test {

inline const OperationKind& operation_named(std::string_view name) {
  return *std::ranges::find_if(operations(), [&](const auto& kind) { return kind.name == name; });
}

// KSP is no Operation, and has tests of its own.
inline bool works_on(const OperationKind& operation, const ProblemSource& source) {
  return operation.make && std::ranges::contains(operation.works_on, source.kind);
}

// Whether the build has a PETSc for these settings. CI's CPU build must have the usual one.
inline bool petsc_serves(const AlgebraSettings& settings) {
  try {
    make_petsc(settings);
    return true;
  } catch (const Unsupported& obstacle) {
    const bool is_usual = settings.precision == Precision::double_ && settings.index_bits == 32;
    EXPECT_FALSE(is_usual && std::getenv("TWOCLOCK_EXPECT_ALL") != nullptr) << obstacle.what();
    return false;
  }
}

// The same matrix on any rank count: rectangular, with empty rows and long ones. Odd seeds keep to
// a few diagonals, which `tuned` stores in slices.
inline ProblemSource random_matrix(unsigned seed) {
  std::mt19937 sizes(seed);
  const auto rows = static_cast<std::int64_t>(1 + sizes() % 300);
  const auto columns = static_cast<std::int64_t>(1 + sizes() % 300);
  const auto read = [=](const Loading& loading) {
    const auto layout = [&](std::int64_t size) {
      return Layout::even(size, loading.ranks.size(), loading.ranks.rank());
    };
    HostMatrix matrix = empty_matrix(layout(rows), layout(columns));
    for (std::int64_t row = matrix.rows.first(); row < matrix.rows.end(); ++row) {
      std::mt19937 random(seed * 1000 + row);
      std::set<std::int64_t> chosen;
      for (const std::int64_t shift : {-41, -2, 0, 1, 9, 70}) {
        if (seed % 2 == 1 && random() % 16 != 0) chosen.insert(row + shift);
      }
      const auto scattered = random() % 20 == 0 ? 200 : random() % 7;
      for (auto count = seed % 2 == 0 ? scattered : 0; count > 0; --count) {
        chosen.insert(static_cast<std::int64_t>(random() % columns));
      }
      for (const std::int64_t column : chosen) {
        if (column >= 0 && column < columns)
          matrix.local.append(column, static_cast<double>(random() % 2001) / 7 - 140);
      }
      matrix.local.end_row();
    }
    return matrix;
  };
  return matrix_problem({"random:" + std::to_string(seed),
                         false,
                         {static_cast<double>(rows), static_cast<double>(columns), 0},
                         read});
}

// An operation with all that it needs, run without timing.
class Trial {
 public:
  Trial(const OperationKind& kind, AnyAlgebra (*make)(const AlgebraSettings&),
        const Problem& problem, const AlgebraSettings& settings, Parameters parameters = {})
      : parameters_(std::move(parameters)),
        watch_(settings.backend),
        sampler_(settings.backend, {settings.ranks, Communicator::self()}, call()) {
    settings.ranks.agree([&] { algebra_ = make(settings); });
    operation_ = kind.make({algebra_, problem, parameters_});
  }

  void run() { watch_.time(call(), {}); }

  Verdict check(Inputs inputs) {
    operation_->reset(inputs);
    run();
    return operation_->verify(inputs);
  }

  // These two follow a check.
  Instrumented inside() { return sampler_.instrumented(1); }
  Result described() const {
    Result result;
    operation_->describe(result);
    return result;
  }

 private:
  Stopwatch::Call call() {
    return [this](Stopwatch& watch) { operation_->run(watch); };
  }

  Parameters parameters_;
  Stopwatch watch_;
  Sampler sampler_;
  AnyAlgebra algebra_;
  std::unique_ptr<Operation> operation_;
};

}  // namespace twoclock::test
