#pragma once

// Made-up PETSc logs.

#include <format>
#include <ranges>

#include "analysis/findings/findings.hpp"
#include "analysis/petsc/log_import.hpp"

namespace twoclock::test {

inline Record imported(const std::string& content, const LogFacts& facts = {}) {
  Record record = import_log(read_petsc_logs(content).at(0), facts);
  derive_findings(record);
  return record;
}

inline std::vector<std::string> ids_in(const Record& record) {
  return {std::from_range, record.findings | std::views::transform(&Finding::id)};
}

// 200 calls of 1e8 flops in 2 s.
inline std::string product_row(const std::string& gpu_columns = "",
                               const std::string& name = "MatMult") {
  return name +
         "              200 1.0 2.0000e+00 1.1 5.00e+09 1.0 1.2e+03 4.0e+04 0.0e+00 40 90 99 80  0 "
         " 75100100100  0 10000" +
         gpu_columns + "\n";
}

struct MadeUpRow {
  const char* name;
  int count;
  double time_s;
  double ratio = 1;
  // On each rank.
  double flops = 0;
  int copies_to_gpu = 0;
  int copies_from_gpu = 0;
  int gpu_percent = 0;
  double gpu_time_s = 0.9 * time_s;
  bool is_timed = true;
};

// Of one stage. Every copy has 0.1 MB.
inline std::string whole_log(int ranks, double total_s, const std::vector<MadeUpRow>& rows,
                             const std::string& rest = "") {
  std::string log = std::format(
      "---- PETSc Performance Summary: ----\n./app on a opt named n1 with {0} processes, by u\n"
      "Time (sec): {1:.3e} 1.000 {1:.3e}\nSummary of Stages:\n 0: Main Stage: {1:.4e} 100.0%\n--- "
      "Event Stage 0: Main Stage\n",
      ranks, total_s);
  for (const MadeUpRow& row : rows) {
    const double percent = 50 * row.time_s * (1 + 1 / row.ratio) / total_s;
    const double megaflops = 1e-6 * row.flops * ranks;
    const auto timed = [&](const std::string& figures, const char* otherwise) {
      return row.is_timed ? figures : otherwise;
    };
    log += std::format(
        "{0} {1} 1.0 {2} {3:.2e} {4} 0.0e+00 0.0e+00 0.0e+00 {5:.0f} 0 0 0 0 {5:.0f} 0 0 0 0 {6} "
        "{7} {8:.2e} {9} {10:.2e} {11}\n",
        row.name, row.count, timed(std::format("{:.4e} {:.1f}", row.time_s, row.ratio), "n/a n/a"),
        row.flops, row.flops > 0 ? "1.0" : "0.0", percent,
        timed(std::format("{:.0f} {:.0f}", megaflops / row.time_s,
                          row.gpu_percent * megaflops / 100 / row.gpu_time_s),
              "n/a n/a"),
        row.copies_to_gpu, 0.1 * row.copies_to_gpu, row.copies_from_gpu, 0.1 * row.copies_from_gpu,
        row.gpu_percent);
  }
  return log + rest;
}

}  // namespace twoclock::test
