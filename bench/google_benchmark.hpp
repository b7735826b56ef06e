#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "bench/options.hpp"
#include "harness/record.hpp"
#include "harness/sampler.hpp"

namespace twoclock {

// The only place that talks to Google Benchmark. One of its iterations is one sample, and every
// rank reports the slowest rank's time to it, so that it takes the same decisions on all of them.
// It never opens a file or reads its flags from the environment, either of which could split the
// ranks.
class GoogleBenchmark {
 public:
  explicit GoogleBenchmark(LibraryOptions options);
  ~GoogleBenchmark();
  GoogleBenchmark(const GoogleBenchmark&) = delete;
  GoogleBenchmark& operator=(const GoogleBenchmark&) = delete;

  // The names that pass --benchmark_filter. Throws InputError if none does.
  std::set<std::string> filter(const std::vector<std::string>& names) const;

  // Runs the two-clock pass; its last round of samples stays in `sampler`. Collective.
  void sample(const std::string& name, Sampler& sampler, Sampler::Pace pace, double cap_s);

  // Adds the case to the library's own report: its last round, or the reason it has none.
  void conclude(const std::string& name, const Result& result);
  std::string report(const std::string& format) const;

 private:
  struct Runs;
  LibraryOptions options_;
  std::unique_ptr<Runs> runs_;
};

}  // namespace twoclock
