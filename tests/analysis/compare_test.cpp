#include "analysis/comparison/compare.hpp"

#include <gmock/gmock.h>

#include <random>
#include <ranges>
#include <sstream>

#include "analysis/cases/rates.hpp"
#include "analysis/comparison/sweep_summary.hpp"
#include "analysis/comparison/verdict.hpp"
#include "harness/record_json.hpp"
#include "tests/analysis/records.hpp"

namespace twoclock::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

struct Compare : testing::Test {
  void add(
      std::size_t argument, const std::vector<double>& times_s,
      const std::function<void(Record&)>& change = [](Record&) {}) {
    for (const double time_s : times_s)
      change(launches.emplace_back(Launch{"", argument, launch_of({product(time_s)})}).record);
  }
  std::vector<twoclock::Run> runs() const { return sort_into_runs(launches, {"old", "new"}); }
  Comparison compared(const CompareOptions& options = {}) const {
    return compare_runs(runs(), options);
  }
  Outcome gate(double threshold = 0.05) const {
    return compared({"gpu", false, threshold}).outcome;
  }
  std::vector<std::string> reasons() const {
    return compared({"gpu", false, 0.05}).document.summary;
  }

  std::vector<Launch> launches;
};

template <class T = std::string>
std::vector<T> column(const Document& document, const std::string& table_key,
                      const std::string& key) {
  std::vector<T> cells;
  for (const Table& table : document.tables) {
    for (const Row& row : table.key == table_key ? table.rows : std::vector<Row>())
      cells.push_back(
          std::get<T>(row.at(std::ranges::find(row, key, &Field::key) - row.begin()).value));
  }
  return cells;
}

std::string written(const Document& document, const char* format) {
  std::ostringstream out;
  write_document(out, document, format);
  return out.str();
}

TEST(Verdict, DoesNotCryWolfAndSeesARealChange) {
  std::mt19937 random(7);
  std::lognormal_distribution<double> noise(0, 0.05);
  const auto three = [&](double time_s) {
    return std::vector{time_s * noise(random), time_s * noise(random), time_s * noise(random)};
  };
  int false_alarms = 0;
  int seen = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    false_alarms += static_cast<int>(judge(three(1), three(1), 0.042, 10) != Difference::unclear);
    seen += static_cast<int>(judge(three(1), three(1.5), 0.042, 10) == Difference::slower);
  }
  EXPECT_LE(false_alarms, 10);
  EXPECT_GE(seen, 4000);
}

TEST_F(Compare, FailsOnlyAClearSlowdownPastTheThreshold) {
  add(0, {1.00e-3, 1.01e-3, 0.99e-3});
  add(1, {1.10e-3, 1.11e-3, 1.09e-3});
  EXPECT_THAT(column(compared().document, "cases", "verdict"), ElementsAre("base", "slower"));
  EXPECT_EQ(gate(), Outcome::failed);
  EXPECT_EQ(gate(0.15), Outcome::passed);
  add(1, {0.9e-3, 1.3e-3});
  EXPECT_THAT(column(compared().document, "cases", "verdict"),
              ElementsAre("base", "no clear difference"));
  EXPECT_EQ(gate(), Outcome::inconclusive);
  EXPECT_THAT(reasons(),
              Contains(testing::ContainsRegex("could detect is .*%. [0-9]+ launches a side")));
}

TEST_F(Compare, OneLaunchShowsOnlyAGrossChange) {
  add(0, {1e-3});
  add(1, {1.5e-3});
  EXPECT_THAT(column(compared().document, "cases", "verdict"),
              ElementsAre("base", "spread unknown"));
  EXPECT_EQ(gate(), Outcome::inconclusive);
  launches.back().record.results = {product(2e-3)};
  EXPECT_EQ(gate(), Outcome::failed);
}

TEST_F(Compare, PairsTheRunsOfTwoSweepsByPlacement) {
  const auto wide = [](Record& run) { run.context.ranks = 4; };
  for (const std::size_t side : {0, 1}) {
    add(side, {1e-3, 1.2e-3, 0.9e-3});
    add(side, {2e-3, 2.01e-3, 1.99e-3}, wide);
  }
  EXPECT_EQ(gate(), Outcome::passed);
  launches.resize(9);
  EXPECT_THAT(reasons(), Contains(HasSubstr("Gone: no run has")));
  for (Launch& launch : launches | std::views::drop(3) | std::views::take(3))
    launch.record.results = {product(launch.record.results[0].host_time_s->median / 5)};
  add(1, {0.76e-3, 0.77e-3, 0.75e-3}, wide);
  EXPECT_THAT(reasons(), Contains(HasSubstr("takes 90% longer")));
}

TEST_F(Compare, NodesOfOneKindAreOneMachine) {
  int node = 0;
  const auto elsewhere = [&](Record& run) {
    run.context.cpu_model = "EPYC";
    run.context.machine = run.context.versions["linux"] = std::format("nid{}", ++node);
  };
  add(0, {1.00e-3, 1.01e-3, 0.99e-3}, elsewhere);
  add(1, {1.40e-3, 1.41e-3, 1.39e-3}, elsewhere);
  EXPECT_EQ(runs().size(), 2U);
  EXPECT_EQ(gate(), Outcome::failed);
}

TEST_F(Compare, FailsWhenACaseIsLost) {
  const auto with_a_dot = [](Record& run) { run.results.push_back(dot(1000, 1e-5)); };
  const std::map<std::string, std::function<void(Record&)>> losses{
      {"Gone from new: VecDot", [](Record& run) { run.results.pop_back(); }},
      {"ended early", [](Record& run) { run.complete = false; }},
      {"(skipped: no room)",
       [](Record& run) { withdraw(run.results.back(), kSkipped, "no room"); }},
      {"failed in new: wrong",
       [](Record& run) { withdraw(run.results.back(), kFailed, "wrong"); }}};
  for (const auto& [reason, lose] : losses) {
    launches.clear();
    add(0, {1.000e-3, 1.001e-3}, with_a_dot);
    add(1, {1.002e-3, 1.001e-3}, with_a_dot);
    EXPECT_EQ(gate(), Outcome::passed);
    lose(launches[2].record);
    lose(launches[3].record);
    EXPECT_EQ(gate(), Outcome::failed);
    EXPECT_THAT(reasons(), Contains(HasSubstr(reason)));
  }
}

TEST_F(Compare, KnowsAMatrixByItsContent) {
  const auto matches = [&](const ProblemKey& base, const ProblemKey& other) {
    launches.clear();
    add(0, {1e-3}, [&](Record& run) { run.results[0].problem = base; });
    add(1, {1e-3}, [&](Record& run) { run.results[0].problem = other; });
    return column(compared().document, "unmatched", "case").empty();
  };
  EXPECT_TRUE(matches({"a.mtx", 9, 9, 20, "1f"}, {"copy", 9, 9, 20, "1f"}));
  EXPECT_FALSE(matches({"a.mtx", 9, 9, 20, "1f"}, {"a.mtx", 9, 9, 20, "2e"}));
  EXPECT_TRUE(matches({"a.tar.gz", 9, 9, 20}, {"a.mtx", 9, 9, 20, "2e"}));
  EXPECT_FALSE(matches({"a.rcm.mtx", 9, 9, 20}, {"a.orig.mtx", 9, 9, 20}));
}

TEST(CaseKey, HoldsMultigridsLevelsAndWhereTheyLie) {
  const auto key = [](std::vector<GridLevel> levels, const char* placement) {
    Result result;
    result.solve.emplace().levels = std::move(levels);
    result.solve->coarse_placement = placement;
    result.complete_key();
    return result.key();
  };
  EXPECT_EQ(key({{1, 1}, {8, 2}}, "compact"), key({{1, 1}, {8, 4}}, "spread"));
  EXPECT_NE(key({{64, 4}}, "compact"), key({{8, 4}, {64, 4}}, "compact"));
  EXPECT_NE(key({{8, 2}, {64, 4}}, "compact"), key({{8, 4}, {64, 4}}, "compact"));
  EXPECT_NE(key({{8, 2}, {64, 4}}, "compact"), key({{8, 2}, {64, 4}}, "spread"));
}

TEST_F(Compare, JudgesASolveByItsUninstrumentedTime) {
  const auto as_solve = [](Record& run) {
    run.results[0].iterations = 50;
    run.results[0].pipelined_time_s = steady(0.9e-3);
  };
  add(0, {1e-3, 1e-3}, as_solve);
  add(1, {2e-3, 2e-3}, as_solve);
  EXPECT_THAT(column(compared().document, "cases", "verdict"),
              ElementsAre("base", "no clear difference"));
}

TEST_F(Compare, MatchesAcrossBackEndsAndListsTheRest) {
  add(0, {1e-3}, [](Record& run) { run.results.push_back(dot(1000, 1e-5)); });
  add(1, {4e-3}, [](Record& run) {
    run.context.backend = "openmp";
    run.context.gpus = 0;
    run.results[0].halo = Transport::mpi;
    run.results[0].problem.name = "a.tar.gz";
    run.results.push_back(dot(7000, 1e-5));
  });
  const Document document = compared().document;
  EXPECT_THAT(column<std::optional<double>>(document, "cases", "effective_gflops"),
              ElementsAre(0.05, 0.025));
  EXPECT_THAT(column(document, "unmatched", "case"),
              ElementsAre("VecDot n=7000 tuned", "VecDot n=1000 tuned"));
  EXPECT_THAT(column(document, "context_differences", "what"), ElementsAre("GPUs", "back end"));
  EXPECT_NEAR(
      column<std::optional<double>>(compared({"gpu", true, {}}).document, "unlike", "gbs_per_gpu")
          .at(0)
          .value(),
      11.2, 1e-9);
}

TEST_F(Compare, TellsStrongFromWeakScaling) {
  add(0, {1e-3}, [](Record& run) { run.results.push_back(dot(1000, 1e-5)); });
  add(0, {0.625e-3}, [](Record& run) {
    run.context.gpus = run.context.ranks = 4;
    run.results.push_back(dot(2000, 2e-5));
  });
  const Document document = compared().document;
  EXPECT_NEAR(
      column<std::optional<double>>(document, "strong_scaling", "efficiency_percent").at(1).value(),
      80, 1e-9);
  EXPECT_NEAR(
      column<std::optional<double>>(document, "strong_scaling", "communication_us").at(1).value(),
      62.5, 1e-9);
  EXPECT_NEAR(
      column<std::optional<double>>(document, "weak_scaling", "efficiency_percent").at(1).value(),
      50, 1e-9);
}

TEST_F(Compare, OpensWithWhichMachineIsFasterAndByHowMuch) {
  add(0, {1e-3}, [](Record& run) { run.results.emplace_back(product(5e-3)).impl = "petsc"; });
  add(1, {0.8e-3}, [](Record& run) {
    run.context.machine = "wide";
    run.context.gpus = run.context.ranks = 4;
  });
  EXPECT_THAT(compared().document.summary,
              ElementsAre("MatMult: wide is 1.25 times as fast as big. For each GPU or CPU node, "
                          "big is 1.60 times as fast as wide."));
}

TEST_F(Compare, SetsOnlyMeansBesideALogsMeans) {
  add(0, {1e-3}, [](Record& run) { run.results[0].host_time_s->mean = 2e-3; });
  add(1, {4e-3}, [](Record& run) { run.context.source = "published"; });
  const Document document = compared({"run", false, {}}).document;
  EXPECT_DOUBLE_EQ(column<std::optional<double>>(document, "cases", "time_ratio").at(1).value(), 2);
  EXPECT_DOUBLE_EQ(
      column<std::optional<double>>(document, "cases", "effective_gflops").at(0).value(), 0.05);
}

TEST_F(Compare, KeepsNamesAsText) {
  add(0, {1e-3});
  add(1, {1e-3}, [](Record& run) { run.context.machine = "=a|\"<b>\x1b"; });
  const Document document = compared().document;
  EXPECT_THAT(written(document, "csv"), HasSubstr(",\"'=a|\"\"<b>"));
  EXPECT_THAT(written(document, "markdown"), HasSubstr(R"(=a\|"\<b\>)"));
  EXPECT_THAT(written(document, "json"), HasSubstr(R"("=a|\"<b>\u001b")"));
  EXPECT_THAT(written(document, "text"), testing::Not(HasSubstr("\x1b")));
}

TEST_F(Compare, ASweepNamesTheBestOrATieAndWhereGpuAwareMpiHelps) {
  const auto point = [&](int ranks_per_gpu, Transport halo, double time_s) {
    add(0, {time_s, 1.01 * time_s, 0.99 * time_s}, [=](Record& run) {
      run.context.ranks_per_gpu = ranks_per_gpu;
      run.context.ranks = 2 * ranks_per_gpu;
      run.context.mps = true;
      run.results[0].halo = halo;
    });
  };
  point(1, Transport::staged, 1.78e-3);
  point(1, Transport::gpu_aware, 1.11e-3);
  point(4, Transport::gpu_aware, 1.46e-3);
  EXPECT_THAT(column(summarize_sweep(runs()), "points", "verdict"),
              ElementsAre("best", "slower", "slower"));
  point(4, Transport::staged, 1.109e-3);
  const Document document = summarize_sweep(runs());
  EXPECT_THAT(column(document, "points", "verdict"), ElementsAre("tie", "tie", "slower", "slower"));
  EXPECT_THAT(document.findings.at(0).text,
              testing::AllOf(HasSubstr("helps at 1 per GPU"), HasSubstr("hurts at 4 per GPU")));
}

TEST(RecordJson, ReadsBackWhatItWrote) {
  Record record = launch_of({product(), dot(8, 1e-6)});
  record.results[1].device_time_s = only_mean(1e-7);
  const std::string json = record_to_json(record);
  EXPECT_EQ(record_to_json(record_from_json(json)), json);
  EXPECT_THAT(json, HasSubstr(R"("device_time_s":{"median":null,"mean":1e-07,)"));
}

}  // namespace
}  // namespace twoclock::test
