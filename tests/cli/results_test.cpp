#include "tests/cli/program.hpp"

namespace twoclock::test {
namespace {

using testing::HasSubstr;

class Results : public Program {
 protected:
  Outcome results(const std::string& arguments) const {
    return shell(R"("$TWOCLOCK"-results )" + arguments);
  }
};

TEST_F(Results, ShowPrintsWhatTheRunPrinted) {
  measure(2, "--matrix poisson7:8 --impl tuned,kokkos-kernels --log-view --verbose");
  EXPECT_EQ(results("show --log-view r.json").out + "\nResults are in r.json\n", last.out);
}

TEST_F(Results, OpenEveryReferenceFile) {
  const Outcome shown = results(R"(show --format json "$TWOCLOCK_SOURCE"/results)");
  EXPECT_EQ(shown.status, 0) << shown.err;
  EXPECT_GT(nlohmann::json::parse(shown.out)["cases"].size(), 20U);
  EXPECT_THAT(
      results(R"(compare "$TWOCLOCK_SOURCE"/results/crusher "$TWOCLOCK_SOURCE"/results/summit)")
          .out,
      testing::StartsWith("MatMult: crusher is 1.94 times as fast as summit."));
}

TEST_F(Results, ShowGivesEveryTableAsJson) {
  measure(2,
          "--matrix poisson7:8 --op dot,MatMult,MG --iterations 2 --impl tuned,kokkos-kernels "
          "--precision double,single");
  const auto shown = nlohmann::json::parse(results("show --format json r.json").out);
  for (const char* table :
       {"cases", "headline", "times", "layers", "matrices", "bandwidths", "halos", "reductions",
        "solves", "inner_operations", "levels", "reduction_sites", "layouts", "gains"})
    EXPECT_EQ(shown.at(table).at(0).at("file"), "r.json") << table;
}

TEST_F(Results, FailSlowerHasAStatusForEachOutcome) {
  auto record = measure(1, "--n 1000 --op dot --impl tuned");
  auto& median = record["results"][0]["host_time_s"]["median"];
  median = 4 * median.get<double>();
  scratch.write("slow.json", record.dump());
  EXPECT_EQ(results("compare r.json slow.json --fail-slower 5%").status, 1);
  EXPECT_EQ(results("compare slow.json r.json --fail-slower 5%").status, 0);
  EXPECT_EQ(results("compare r.json slow.json --fail-slower 0.05").status, 2);
  median = median.get<double>() / 3;
  scratch.write("slow.json", record.dump());
  EXPECT_EQ(results("compare r.json slow.json --fail-slower 5%").status, 3);
}

TEST_F(Results, NameABadFile) {
  for (const auto& [content, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"({"schema": 1, "context)", "not valid JSON"},
           {R"({"context": {}, "benchmarks": []})", "not a twoclock result"},
           {R"({"schema": 1, "context": {"ranks": "two"}, "results": []})",
            "not a twoclock result"},
           {R"({"schema": 99, "context": {}, "results": []})", "its schema is 99"}}) {
    scratch.write("bad.json", content);
    const Outcome outcome = results("show bad.json");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("bad.json: " + cause));
  }
  EXPECT_THAT(results("import bad.json").err, HasSubstr("bad.json: its schema"));
  EXPECT_THAT(shell(R"(echo hello | "$TWOCLOCK"-results explain -)").err, HasSubstr("-: no row"));
}

TEST_F(Results, ImportReadsTheLogViewOfARun) {
  const auto solve =
      measure(2, "--op CG --impl tuned --matrix poisson7:16 --log-view")["results"][0];
  scratch.write("job.txt", last.out);
  EXPECT_EQ(results("import job.txt --json log.json").status, 0);
  const auto log = json("log.json");
  EXPECT_EQ(log["context"]["ranks"], 2);
  EXPECT_TRUE(log["context"]["unread_rows"].empty());
  ASSERT_EQ(log["results"].size(), solve["solve"]["log"].size());
  EXPECT_NEAR(log["results"][0]["host_time_s"]["mean"].get<double>() /
                  solve["events"][0]["host_time_s"]["max"].get<double>(),
              1, 1e-4);
}

TEST_F(Results, LinkNeitherKokkosNorMpi) {
  EXPECT_THAT(shell(R"(ldd "$TWOCLOCK"-results)").out,
              testing::Not(testing::ContainsRegex("libmpi|kokkos|libgomp")));
}

// PETSc itself writes these, where the build has it.
TEST_F(Results, ExplainReadsEveryFormOfPetscsLog) {
  for (const std::string form : {"default", "ascii_csv", "ascii_xml", "ascii_flamegraph"}) {
    const auto record = measure(
        2, "--op CG --impl petsc --matrix poisson7:16 --petsc-options '-log_view :petsc.log:" +
               form + "'");
    if (record["results"][0]["status"] != "ok") GTEST_SKIP() << "no PETSc";
    const Outcome explained = results("explain - --format json <petsc.log");
    ASSERT_EQ(explained.status, 0) << form << explained.err;
    const auto events = nlohmann::json::parse(explained.out)["events"];
    EXPECT_TRUE(std::ranges::any_of(events, [](const auto& row) {
      return row["event"] == "MatMult" && row["depth"] > 0;
    })) << form;
  }
}

}  // namespace
}  // namespace twoclock::test
