#include "analysis/petsc/log_import.hpp"

#include <gmock/gmock.h>

#include <format>
#include <ranges>
#include <sstream>

#include "analysis/comparison/matching.hpp"
#include "tests/analysis/records.hpp"

namespace twoclock::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<PetscLog> logs_in(const std::string& content) {
  std::istringstream in(content);
  return read_petsc_logs(in);
}

Record imported(const std::string& content, const LogFacts& facts = {}) {
  return import_log(logs_in(content).at(0), facts);
}

std::vector<std::string> ids_in(const Record& record) {
  return {std::from_range, record.findings | std::views::transform(&Finding::id)};
}

// 200 calls of 1e8 flops in 2 s.
std::string product_row(const std::string& gpu_columns = "", const std::string& name = "MatMult") {
  return name +
         "              200 1.0 2.0000e+00 1.1 5.00e+09 1.0 1.2e+03 4.0e+04 0.0e+00 40 90 99 80  0 "
         " 75100100100  0 10000" +
         gpu_columns + "\n";
}

TEST(PetscLog, ReadsRowsInsideJobOutput) {
  const auto logs = logs_in(
      "step 1 residual 1.0 2.3456e-03%\n---- PETSc Performance Summary: ----\r\n"
      "./app on a opt named n7 with 4 processes, by u\nUsing PETSc Release Version 3.22.1, Oct "
      "2024\n"
      " 0:  Main Stage: 3.3845e-03   0.8%  0.0000e+00   0.0%  0.000e+00\n--- Event Stage 0: Main "
      "Stage\n\n" +
      product_row() + "\n--- Event Stage 1: my solve\n\n" + product_row("", "MGSmooth Level 2"));
  ASSERT_EQ(logs.size(), 1U);
  EXPECT_EQ(logs[0].ranks, 4);
  EXPECT_EQ(logs[0].version, "3.22.1");
  EXPECT_THAT(logs[0].unread_rows, ElementsAre());
  const Record record = import_log(logs[0], {});
  EXPECT_EQ(record.context.machine, "n7");
  EXPECT_EQ(record.results.at(0).host_time_s->mean, 0.01);
  EXPECT_EQ(record.results[0].flops, 100'000'000);
  EXPECT_EQ(record.results[0].logged->stage_time_percent, 75);
  EXPECT_EQ(record.results.at(1).op, "MGSmooth Level 2");
  EXPECT_EQ(record.results[1].stage, "my solve");
  EXPECT_THAT(ids_in(record), ElementsAre());
}

TEST(PetscLog, SplitsColumnsThatRunTogether) {
  const std::string rest = " 0.0e+00 0.0e+00 0.0e+00  0  0  0  0  0   0  0  0  0  0     0\n";
  const PetscLog log = logs_in("VecSet                 9 1.0 1.2345e-022003.8 9.77e+0513.3" + rest +
                               "VecSet              2000012.5 1.0000e-02 1.0 0.00e+00 0.0" + rest +
                               "VecSet           1234567125.5 1.0000e-02 1.0 0.00e+00 0.0" + rest +
                               "VecSet 1234567125.5 1.0000e-02 1.0 0.00e+00 0.0" + rest)
                           .at(0);
  ASSERT_EQ(log.events.size(), 3U);
  EXPECT_EQ(log.events[0].time_s, 1.2345e-2);
  EXPECT_EQ(log.events[0].row.time_ratio, 2003.8);
  EXPECT_EQ(log.events[0].row.flop_ratio, 13.3);
  EXPECT_EQ(log.events[1].count, 20000);
  EXPECT_EQ(log.events[2].count, 1234567);
  EXPECT_THAT(log.unread_rows, ElementsAre(HasSubstr("line 4: the count and its ratio")));
}

TEST(PetscLog, FindsTheGpuColumnsAmongTheOptionalOnes) {
  const std::string gpu = "   12000    200 1.00e+01  200 2.00e+01 100";
  for (const std::string& row :
       {product_row(gpu), product_row("   5   6   7   8" + gpu),
        product_row(gpu + "  1.00e+02  2.00e+08"),
        "MatMult 200 1.0 2.0000e+00 1.1 5.00e+09 1.0 1.2e+03 4.0e+04 0.0e+00 40 90 99 80  0 "
        "Multiple stages 10000" +
            gpu,
        std::string("> > four ranks\n> > MatMult 200 1.0 2.0000e+00 1.1 5.00e+09 1.0 1.2e+03\n> > "
                    "4.0e+04 0.0e+00 40 90 99 80 0 "
                    "75100100100 0 10000\n> > 12000 200 1.00e+01 200\n> > 2.00e+01 100\n> >\n> > 6 "
                    "more runs follow\n")}) {
    const LogEvent event = logs_in(row).at(0).events.at(0);
    EXPECT_EQ(event.total_mflops, 10000) << row;
    EXPECT_EQ(event.row.gpu_mflops, 12000) << row;
    EXPECT_EQ(event.row.megabytes_from_gpu, 20) << row;
  }
  EXPECT_FALSE(logs_in(product_row("   5   6   7   8")).at(0).events.at(0).row.gpu_mflops);
}

TEST(PetscLog, ReportsACutRowAndGuessesNothing) {
  const Record record =
      imported(product_row() + "VecDot 10 1.0 1.0000e-03 1.0 2.00e+06 1.0 0.0e+00\nsome output\n" +
               product_row("   12000    200"));
  EXPECT_EQ(record.results.size(), 1U);
  EXPECT_THAT(record.context.unread_rows, ElementsAre(HasSubstr("line 2"), HasSubstr("line 4")));
  EXPECT_THAT(ids_in(record), ElementsAre("unread-rows"));
}

TEST(LogFindings, MissingTimesAreNullAndExplained) {
  for (const auto& [time, rate] : {std::pair{"  nan nan", "-nan"}, {" n/a     n/a  ", "n/a"}}) {
    const Record record =
        imported(std::format("VecDot 7 1.0 {} 2.00e+06 1.0 0.0e+00 0.0e+00 7.0e+00  0  0  0  0  0  "
                             " 0  0  0  0  0  {}  {}  0 0.00e+00  0 0.00e+00 100\n",
                             time, rate, rate));
    EXPECT_FALSE(record.results.at(0).host_time_s || record.results[0].effective_gflops);
    EXPECT_THAT(record.findings.at(0).text, HasSubstr("-log_view_gpu_time"));
  }
}

TEST(LogFindings, AnImpossibleRateSilencesTheInnerRows) {
  LogFacts facts;
  facts.gpus = 1;
  facts.gpu_model = "Tesla V100-SXM2-16GB";
  const std::string inner =
      "VecScatterEnd 200 1.0 1.0000e+00 9.0 0.00e+00 0.0 0.0e+00 0.0e+00 0.0e+00 0 0 0 0 0 50 0 0 "
      "0 0 0 0 0 0.00e+00 0 0.00e+00 0\n";
  const auto with_rate = [&](const char* mflops) {
    return imported(product_row(std::format(" {} 0 0.00e+00 0 0.00e+00 100", mflops)) + inner,
                    facts);
  };
  const Record impossible = with_rate("160000");
  EXPECT_THAT(ids_in(impossible), ElementsAre("impossible-rate"));
  EXPECT_NEAR(impossible.results[0].logged->possible_gpu_mflops.value(), 150'000, 1);
  EXPECT_FALSE(impossible.results[0].achieved_gflops);
  EXPECT_TRUE(impossible.results[0].effective_gflops);
  EXPECT_THAT(ids_in(with_rate("140000")), ElementsAre("outside-kernels", "halo-not-hidden"));
}

TEST(LogFindings, AnUnevenNormIsConsistentWithWaiting) {
  const auto with_ratios = [](const char* time, const char* flops) {
    return imported(
        std::format("VecNorm 50 1.0 1.0000e+00 {} 1.00e+09 {} 0.0e+00 0.0e+00 5.0e+01 0 1 0 0 20 9 "
                    "1 0 0 33 8000\n",
                    time, flops));
  };
  EXPECT_THAT(with_ratios("5.2", "1.0").findings.at(0).text,
              testing::AllOf(HasSubstr("consistent with waiting"), HasSubstr("-log_sync")));
  EXPECT_THAT(ids_in(with_ratios("1.2", "1.0")), ElementsAre());
  EXPECT_THAT(ids_in(with_ratios("5.2", "5.0")), ElementsAre());
}

TEST(LogFindings, ShowFlopsAndCopiesOnTheHost) {
  const Record solve = imported(product_row(" 11000 3 1.00e+01 2 2.00e+01 93", "KSPSolve"));
  EXPECT_THAT(
      solve.findings.at(0).text,
      testing::AllOf(HasSubstr("7% of the flops"), HasSubstr("3.5e+08"), HasSubstr("20.0 MB")));
  EXPECT_THAT(ids_in(imported(product_row(" 11000 200 1.00e+01 200 2.00e+01 100"))),
              ElementsAre("host-copies"));
  EXPECT_THAT(ids_in(imported(product_row(" 11000 1 1.00e+01 0 0.00e+00 100"))), ElementsAre());
}

TEST(LogMatching, PairsPetscsNamesWithMeasuredCases) {
  const std::string rest = " 1.0 0.0e+00 0.0e+00 0.0e+00 0 0 0 0 0 0 0 0 0 0 ";
  LogFacts facts;
  facts.rows = 1000;
  facts.nonzeros = 50'000;
  Record log = imported("VecTDot 1000 1.0 1.0000e-02 1.0 1.00e+06" + rest +
                            "200\nVecScatterBegin 10 1.0 1.0000e-02 1.0 0.00e+00" + rest +
                            "0\nVecScatterEnd 10 1.0 3.0000e-02 1.0 0.00e+00" + rest + "0\n",
                        facts);
  add_whole_scatters(log);
  Result scatter = product();
  scatter.op = "VecScatter";
  const std::vector<Launch> launches{{"", 0, log},
                                     {"", 1, launch_of({dot(10, 1e-6), dot(1000, 2e-6), scatter})}};
  const auto runs = sort_into_runs(launches, {"log", "run"});
  const auto matches = pair_runs(runs, false).at(0).matches;
  ASSERT_EQ(matches.size(), 2U);
  EXPECT_EQ(matches[0].other->front()->problem.rows, 1000);
  EXPECT_EQ(matches[0].likeness, Likeness::same_problem);
  EXPECT_DOUBLE_EQ(matches[1].base->front()->host_time_s->mean, 4e-3);
}

}  // namespace
}  // namespace twoclock::test
