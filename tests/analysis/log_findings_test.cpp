#include <gmock/gmock.h>

#include <sstream>

#include "analysis/comparison/alternatives.hpp"
#include "analysis/comparison/log_comparison.hpp"
#include "analysis/report/explanation.hpp"
#include "tests/analysis/logs.hpp"
#include "tests/analysis/records.hpp"

namespace twoclock::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

using Rows = std::vector<MadeUpRow>;

// Each as "id event seconds".
std::vector<std::string> findings_in(const Rows& rows, const std::string& rest = "") {
  std::vector<std::string> found;
  for (const Finding& finding : imported(whole_log(8, 100, rows, rest)).findings)
    found.push_back(std::format("{} {} {:.0f}", finding.id, finding.event.value_or("-"),
                                finding.at_stake_s.value_or(-1)));
  return found;
}

std::string text_of(const Document& document) {
  std::ostringstream out;
  write_document(out, document, "text", Length::brief);
  return out.str();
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
  EXPECT_THAT(ids_in(with_rate("140000")), ElementsAre("outside-kernels", "halo-wait"));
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
  EXPECT_THAT(ids_in(with_ratios("5.2", "5.0")), ElementsAre("imbalance"));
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

TEST(LogFindings, AHealthyLogIsToldSo) {
  const Record record = imported(whole_log(8, 100,
                                           {{"MatMult", 90, 60, 1.1, 9e10},
                                            {"VecScatterEnd", 90, 2, 3},
                                            {"VecTDot", 180, 6, 1.3, 9e9},
                                            {"VecAXPY", 180, 8, 1, 9e9},
                                            {"PCSetUp", 1, 5},
                                            {"PCApply", 90, 9},
                                            {"KSPSolve", 1, 90, 1, 2e11}}));
  EXPECT_THAT(ids_in(record), ElementsAre());
  EXPECT_THAT(explanation_of(Profile(record), Length::brief).summary,
              ElementsAre(HasSubstr("100 s on 8 ranks"),
                          AllOf(HasSubstr("solves 90.0 s"), HasSubstr("set-up 5.00 s"),
                                HasSubstr("covers 5.00 s")),
                          HasSubstr("healthy")));
}

TEST(LogFindings, AreRankedByWhatTheyCouldSave) {
  EXPECT_THAT(findings_in({{"MatAssemblyBegin", 2, 20, 400},
                           {"BuildTwoSidedF", 2, 20, 400},
                           {"PCSetUp", 1, 55},
                           {"KSPSolve", 1, 25}}),
              ElementsAre("setup-dominates PCSetUp 55", "imbalance MatAssemblyBegin 20"));
  EXPECT_THAT(
      findings_in(
          {{"SNESSolve", 1, 95}, {"SNESFunctionEval", 9, 60, 3}, {"SFReduceEnd", 9, 20, 9}}),
      ElementsAre(testing::StartsWith("imbalance SNESFunctionEval"), "halo-wait SFReduceEnd 20"));
  EXPECT_THAT(
      findings_in(
          {{"KSPSolve", 1, 95}, {"VecNorm", 900, 50, 1.1, 1e9}, {"VecAXPY", 900, 2, 1, 1e9}}),
      ElementsAre("allreduce-wait VecNorm 48"));
  EXPECT_THAT(findings_in({{"KSPSolve", 1, 20}}), ElementsAre("unlogged-time - 80"));
}

TEST(LogFindings, FindWorkAndCopiesOnTheHostInAnyEvent) {
  EXPECT_THAT(findings_in({{"MatSOR", 500, 88, 1, 5e10, 0, 500},
                           {"PCApply", 500, 89, 1, 5e10, 0, 500},
                           {"KSPSolve", 1, 95, 1, 1e11, 500, 500, 50}}),
              ElementsAre("host-event MatSOR 88"));
  Rows steps{{"SFBcastBegin", 900, 9, 1, 0, 0, 900},
             {"SFBcastEnd", 900, 21, 1, 0, 900},
             {"TSStep", 900, 98, 1, 1e11, 900, 900, 100}};
  EXPECT_THAT(findings_in(steps), ElementsAre("host-copies SFBcastEnd 30"));
  steps[0].is_timed = steps[1].is_timed = false;
  EXPECT_THAT(findings_in(steps), ElementsAre("host-copies SFBcastEnd 30", "missing-times - 0"));
  EXPECT_THAT(findings_in({{"MyPhysics", 900, 40, 1, 0, 900, 900},
                           {"TSStep", 900, 98, 1, 1e11, 900, 900, 100}}),
              ElementsAre("host-copies MyPhysics 40"));
}

TEST(LogFindings, BoundSmallKernelsAndTheCostOfTimingThem) {
  EXPECT_THAT(findings_in({{"VecAXPY", 1'000'000, 20, 1, 2e10, 0, 0, 100},
                           {"MatMult", 1'000'000, 50, 1, 1e11, 0, 0, 100},
                           {"KSPSolve", 9999, 99, 1, 2e11, 0, 0, 100}},
                          "#   This code was run with -log_view_gpu_time  #\n"),
              ElementsAre("launch-bound MatMult 70", "gpu-timing-cost - 40"));
}

TEST(LogFindings, SplitMultigridByLevel) {
  const Rows rows{{"KSPSolve", 1, 95, 1, 2e11},
                  {"MGSmooth Level 0", 9, 5, 1, 1e6},
                  {"MGSmooth Level 1", 18, 40, 1, 1e10},
                  {"MGInterp Level 1", 18, 5, 1, 1e9},
                  {"MGSmooth Level 2", 18, 30, 1, 1e11}};
  EXPECT_THAT(findings_in(rows), ElementsAre("multigrid-levels MGSmooth Level 1 50"));
  EXPECT_THAT(imported(whole_log(8, 100, rows)).findings[0].text,
              HasSubstr("-pc_gamg_process_eq_limit"));
}

TEST(LogFindings, JudgeARateOnlyWhereTheBytesAreKnown) {
  Rows rows{{"MatMult", 1000, 1, 1, 2e11, 0, 0, 100},
            {"VecAXPY", 1000, 1, 1, 4e9, 0, 0, 100},
            {"KSPSolve", 1, 3, 1, 3e11, 0, 0, 100}};
  const auto is_impossible = [&](const LogFacts& facts) {
    return std::ranges::contains(ids_in(imported(whole_log(1, 3, rows), facts)), "impossible-rate");
  };
  LogFacts slow;
  slow.peak_gbs = 500;
  EXPECT_FALSE(is_impossible(slow));
  rows.push_back({"MatAssemblyEnd", 1, 0.1});
  EXPECT_TRUE(is_impossible(slow));
  EXPECT_FALSE(is_impossible({}));
  rows[0].gpu_time_s = 0.01;
  EXPECT_TRUE(is_impossible({}));
}

TEST(Profile, PutsAnEventInsideAnotherOnlyWhereItMust) {
  const auto outermost = [](double total_s) {
    const Record record = imported(
        whole_log(1, total_s, {{"MyStep", 1, 50}, {"KSPSolve", 1, 40}, {"PCSetUp", 1, 8}}));
    return Profile(record).stages()[0].events.size();
  };
  EXPECT_EQ(outermost(100), 3U);
  EXPECT_EQ(outermost(52), 1U);
}

struct TwoLogs : testing::Test {
  static Launch steps(std::size_t argument, int ranks, double total_s, double wait_s) {
    return {std::format("{}.log", ranks), argument,
            imported(whole_log(ranks, total_s,
                               {{"SFBcastEnd", 900, wait_s}, {"TSStep", 900, total_s - 2}}))};
  }
  std::vector<Launch> launches{steps(0, 4, 100, 21), steps(1, 8, 80, 34)};
  std::vector<twoclock::Run> runs = sort_into_runs(launches, {"4.log", "8.log"});
};

TEST_F(TwoLogs, ShowWhatMakesUpTheirDifference) {
  const Document document = compare_runs(runs, {}).document;
  EXPECT_THAT(
      document.summary,
      ElementsAre(HasSubstr("in TSStep (-33.0 s), SFBcastEnd (+13.0 s)."),
                  HasSubstr("strong scaling is at 63%, lost mainly in SFBcastEnd (23.5 s)")));
  EXPECT_THAT(text_of(document), testing::ContainsRegex("TSStep +900 +900 +98.0 +78.0 +0.796"));
  EXPECT_THAT(best_of_logs(runs).summary,
              Contains("The fastest is 8.log, with 80.0 s on 8 ranks."));
}

TEST(Alternatives, PredictFromTheNearestSize) {
  const Record log =
      imported(whole_log(2, 10, {{"VecTDot", 100'000, 8, 1, 2e8}, {"KSPSolve", 1, 9.5, 1, 4e8}}));
  const std::vector<Launch> measured{{"", 0, launch_of({dot(100, 1e-6), dot(1000, 1e-5)})}};
  Document explanation;
  add_alternatives(Profile(log), sort_into_runs(measured, {"run"}), explanation);
  EXPECT_NEAR(explanation.findings.at(0).at_stake_s.value(), 8 - 100'000 * 2e-5, 1e-6);
  EXPECT_THAT(explanation.findings[0].text,
              AllOf(HasSubstr("n=1000 x 2.00"), HasSubstr("Add --impl petsc")));
}

TEST(Alternatives, GivePetscsTimeWhereItWasMeasured) {
  const Record log =
      imported(whole_log(2, 10, {{"VecTDot", 100'000, 8, 1, 2e8}, {"KSPSolve", 1, 9.5, 1, 4e8}}));
  Result petsc = dot(1000, 3e-5);
  petsc.impl = "petsc";
  const std::vector<Launch> measured{{"", 0, launch_of({dot(1000, 1e-5), petsc})}};
  Document explanation;
  add_alternatives(Profile(log), sort_into_runs(measured, {"run"}), explanation);
  EXPECT_THAT(explanation.findings.at(0).text, HasSubstr("PETSc would take 60.0 us"));
}

}  // namespace
}  // namespace twoclock::test
