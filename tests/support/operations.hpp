#pragma once

#include <algorithm>
#include <random>

#include "harness/sampler.hpp"
#include "kernels/operations/operations.hpp"
#include "matrices/assemble.hpp"

namespace twoclock::test {

inline const OperationKind& operation_named(const std::string& name) {
  return *std::find_if(operations().begin(), operations().end(),
                       [&](const auto& kind) { return kind.name == name; });
}

inline bool works_on(const OperationKind& operation, const ProblemSource& source) {
  return std::count(operation.works_on.begin(), operation.works_on.end(), source.kind) > 0;
}

// The same matrix on any rank count: rectangular, with empty rows and long ones. Odd seeds keep to
// a few diagonals, which `tuned` stores in slices.
inline ProblemSource random_matrix(unsigned seed) {
  std::mt19937 sizes(seed);
  const auto rows = static_cast<std::int64_t>(1 + sizes() % 300);
  const auto columns = static_cast<std::int64_t>(1 + sizes() % 300);
  const auto load = [=](const Communicator& ranks) {
    const auto layout = Layout::even(rows, ranks.size(), ranks.rank());
    std::mt19937 random(seed);
    HostArray<Entry> entries;
    const auto add = [&](std::int64_t row, std::int64_t column) {
      const double value = static_cast<double>(random() % 2001) / 7 - 140;
      if (layout.owns(row) && column >= 0 && column < columns)
        entries.push_back({row, column, value});
    };
    for (std::int64_t row = 0; row < rows; ++row) {
      if (seed % 2 == 1) {
        for (const std::int64_t shift : {-41, -2, 0, 1, 9, 70}) {
          if (random() % 16 != 0) add(row, row + shift);
        }
        continue;
      }
      for (auto count = random() % 20 == 0 ? 200 : random() % 7; count > 0; --count) {
        add(row, static_cast<std::int64_t>(random() % columns));
      }
    }
    return assemble(layout, Layout::even(columns, ranks.size(), ranks.rank()), std::move(entries));
  };
  return matrix_problem({"random:" + std::to_string(seed),
                         false,
                         {static_cast<double>(rows), static_cast<double>(columns), 0},
                         load});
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

  void run() { watch_.time(call(), Detail::none); }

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
