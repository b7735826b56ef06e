#pragma once

#include "bench/google_benchmark.hpp"
#include "bench/plan.hpp"
#include "kernels/machine/yardstick.hpp"

namespace twoclock {

struct Bench {
  Machine& machine;
  SweepSpace& sweep_space;
  GoogleBenchmark& library;
  Limits limits;
  const Options& options;
};

// Sets up, checks, times and checks again. Collective; every rank gets the same result.
Result measure_case(const Case& planned, const Problem& problem, const Bench& bench);

}  // namespace twoclock
