#include <sched.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "tests/cli/program.hpp"

namespace twoclock::test {
namespace {

using testing::HasSubstr;

constexpr const char* kMatrixBanner = "%%MatrixMarket matrix coordinate real general\n";

class Faults : public Program {
 protected:
  // See tests/support/injected_faults.cpp.
  Outcome suffer(const std::string& fault, int ranks, const std::string& arguments) const {
    return shell("OMP_PROC_BIND=false TWOCLOCK_FAULT=" + fault + " " + launcher(ranks) +
                 R"("$TWOCLOCK"-faulty --threads 1 --max-time 0.001 --json r.json )" + arguments);
  }

  // Cases with one operation and problem agree with the one among `expected`.
  static void expect_checksums(const nlohmann::json& results, const nlohmann::json& expected) {
    for (const auto& result : results) {
      if (result["status"] == "skipped") continue;
      // One rank has no halo; the checksum of one is the product's.
      const bool is_halo = result["op"] == "VecScatter" && !result["problem"]["nonzeros"].is_null();
      const auto same = std::ranges::find_if(expected, [&](const auto& other) {
        return other["op"] == (is_halo ? "MatMult" : result["op"]) &&
               other["problem"]["name"] == result["problem"]["name"];
      });
      ASSERT_NE(same, expected.end()) << result["op"];
      EXPECT_NEAR(result["checksum"].get<double>() / (*same)["checksum"].get<double>(), 1, 1e-10)
          << result["op"] << result["impl"] << result["problem"]["name"];
    }
  }
};

// Shutting PETSc down and freeing shared memory are collective, so a rank that unwinds its stack
// alone would hang.
TEST_F(Faults, OneRankThatFailsAloneEndsThemAll) {
  constexpr int kTimedOut = 124;
  for (const std::string fault :
       {"set-up-throws", "call-throws", "call-runs-out-of-memory", "call-is-killed"}) {
    const Outcome outcome = suffer(
        fault, 2, "--impl tuned,petsc --precision single --op mdot,MatMult --matrix poisson7:4");
    if (fault == "call-is-killed") {
      EXPECT_THAT(outcome.status, testing::Not(testing::AnyOf(0, kTimedOut)));
    } else {
      EXPECT_EQ(outcome.status, 1) << fault;
      EXPECT_THAT(outcome.err, HasSubstr("twoclock: rank 1: the injected fault")) << fault;
    }
    if (fault == "set-up-throws") continue;
    const auto record = json("r.json");
    EXPECT_EQ(record["complete"], false) << fault;
    EXPECT_EQ(record["results"][0]["status"], "ok") << fault;
    shell("rm r.json");
  }
}

TEST_F(Faults, ARunThatIsCutShortLeavesItsFinishedCases) {
  for (const std::string fault : {"SIGTERM", "SIGKILL", "disk-is-full"}) {
    SCOPED_TRACE(fault);
    measure(1, "--op dot --impl tuned --n 5");
    last = suffer(fault, 2, "--op dot --impl tuned --n 1,2,3,4");
    EXPECT_NE(last.status, 0);
    EXPECT_EQ(json("r.json")["results"][0]["problem"]["name"], "n=5");
    const auto record = json("r.partial.json");
    EXPECT_EQ(record["complete"], false);
    ASSERT_EQ(record["results"].size(), 2U);
    EXPECT_GT(record["results"][1]["effective_gflops"], 0);
    EXPECT_THAT(shell(R"("$TWOCLOCK"-results show .)").out, HasSubstr("ended early"));
  }
  EXPECT_EQ(last.status, 2);
  EXPECT_THAT(last.err, HasSubstr("cannot write r.json: No space left"));
  EXPECT_THAT(last.out, HasSubstr("n=3"));
}

TEST_F(Faults, AFullDiskUnderStandardOutputIsAnError) {
  for (const std::string command :
       {R"("$TWOCLOCK" --list)", R"("$TWOCLOCK"-results show "$TWOCLOCK_SOURCE/results/summit")"}) {
    const Outcome outcome = shell(command + " >/dev/full");
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.err, HasSubstr("cannot write to standard output")) << command;
  }
}

TEST_F(Faults, TwoRunsAtOnceInOneFolderLoseNothing) {
  const std::string one =
      launcher(1) + R"("$TWOCLOCK" --threads 1 --op dot --impl tuned --max-time 0.001 --n )";
  // Two of Open MPI's launchers that start together can trip over a common temporary folder.
  const Scratch temporary;
  shell("export OMP_PROC_BIND=false; TMPDIR='" + temporary.path() + "' " + one + "1,2 & " + one +
        "3,4,5; wait");
  const auto shown =
      nlohmann::json::parse(shell(R"("$TWOCLOCK"-results show . --format json)").out);
  std::multiset<std::string> problems;
  for (const auto& row : shown["cases"]) problems.insert(row["problem"].get<std::string>());
  EXPECT_THAT(problems, testing::ElementsAre("n=1", "n=2", "n=3", "n=4", "n=5"));
}

// Behind taskset, no launcher knows that the ranks are short of cores.
TEST_F(Faults, SixteenRanksOnTwoCoresFinish) {
  const std::string cases =
      "--impl tuned --op dot,MatMult,VecScatter,CG,CGFused --iterations 5 --matrix poisson7:12";
  const auto expected = measure(1, cases)["results"];
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::string cpus;
  for (int cpu = 0, count = 0; cpu < CPU_SETSIZE && count < 2; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus += (count++ == 0 ? "" : ",") + std::to_string(cpu);
  }
  last = shell(
      "taskset -c " + cpus + " " + launcher(16) +
      R"(env -u OMP_NUM_THREADS -u OMPI_MCA_mpi_oversubscribe "$TWOCLOCK" --max-time 0.001 --json r.json )" +
      cases);
  ASSERT_EQ(last.status, 0) << last.err;
  const auto record = json("r.json");
  EXPECT_EQ(record["context"]["ranks"], 16);
  EXPECT_THAT(last.out, HasSubstr("[shared-core]"));
  for (const auto& result : record["results"]) EXPECT_EQ(result["status"], "ok");
  expect_checksums(record["results"], expected);
}

// Ranks 0, 1 and 4 are on one node, 2 and 3 on the other. In the stencil and in the ring of
// messages a rank has one neighbour of each kind; in the graph all ranks are neighbours.
TEST_F(Faults, RanksOnTwoNodesAreCountedSoAndExchangeCorrectly) {
  const std::string cases =
      "--op VecScatter,MatMult,MatMultTranspose,CG,CGFused --iterations 3 --matrix "
      "poisson27:9x8x11 "
      "--matrix powerlaw:900 --message 5000 ";
  const auto expected = measure(1, cases + "--impl kokkos-kernels,tuned")["results"];
  last = suffer(
      "two-nodes", 5,
      cases + "--impl kokkos-kernels,kokkos-native,vendor,tuned,petsc --halo gpu-aware,staged");
  ASSERT_EQ(last.status, 0) << last.err;
  const auto record = json("r.json");
  EXPECT_EQ(record["context"]["nodes"], 2);
  EXPECT_THAT(last.out, HasSubstr("5 ranks on 2 nodes"));
  expect_checksums(record["results"], expected);
  const bool takes_any_pointer = record["context"]["backend"] == "openmp";
  for (const auto& result : record["results"]) {
    const bool must_run = (result["impl"] == "tuned" || result["impl"] == "kokkos-kernels") &&
                          (result["halo"] == "staged" || takes_any_pointer);
    EXPECT_TRUE(result["status"] == "ok" || !must_run) << result["reason"];
  }
}

TEST_F(Faults, AMatrixBeyondSinglePrecisionIsSkippedWithThatReason) {
  // The last row's value is on one rank alone.
  const auto matrix = [&](const std::string& name, const char* value, const char* last_value) {
    std::ostringstream content;
    content << kMatrixBanner << "100 100 100\n";
    for (int row = 1; row <= 100; ++row)
      content << row << ' ' << (name == "column" ? 1 : row) << ' '
              << (row < 100 ? value : last_value) << '\n';
    scratch.write(name, content.str());
    return " --matrix " + name;
  };
  const auto record = measure(2,
                              "--impl tuned,kokkos-kernels --precision single,double --op "
                              "MatMult,MatMultTranspose,CG,CGFused" +
                                  matrix("row", "1", "1e39") + matrix("column", "5e37", "5e37") +
                                  matrix("sum", "5e37", "5e37") + matrix("inverse", "1", "1e-40") +
                                  matrix("tiny", "1e-50", "1e-50"));
  const std::map<std::string, std::string> reasons{
      {"row MatMult", "row 100 overflow"},  {"row MatMultTranspose", "row 100 overflow"},
      {"row CG", "row 100 overflow"},       {"column MatMultTranspose", "overflow single"},
      {"sum CG", "overflow single"},        {"inverse CG", "overflow single"},
      {"tiny MatMult", "underflow single"}, {"tiny MatMultTranspose", "underflow single"},
      {"tiny CG", "underflow single"}};
  for (const auto& result : record["results"]) {
    const std::string op = result["op"] == "CGFused" ? "CG" : result["op"].get<std::string>();
    const std::string name = result["problem"]["name"].get<std::string>() + " " + op;
    if (name == "column CG") continue;
    const bool is_skipped = result["precision"] == "single" && reasons.contains(name);
    EXPECT_EQ(result["status"], is_skipped ? "skipped" : "ok") << name;
    if (is_skipped) {
      EXPECT_THAT(result["reason"].dump(), HasSubstr(reasons.at(name))) << name;
    }
  }
}

TEST_F(Faults, AGermanLocaleAndSpacesInPathsChangeNothing) {
  if (shell("localedef -i de_DE -f ISO-8859-1 ./de_DE").status != 0) GTEST_SKIP() << "no locales";
  const std::string german = R"(export LOCPATH="$PWD" LC_ALL=de_DE LANG=de_DE; )";
  ASSERT_EQ(shell(german + "locale decimal_point").out, ",\n");
  scratch.write("große Matrix.mtx", std::string(kMatrixBanner) + "2000 2 2\n1 1 1.5\n2 2 2.5e-1\n");
  last = shell(
      german + R"(mkdir "my bin" "my results" && cp "$TWOCLOCK" "my bin" && )" + launcher(2) +
      R"("my bin/twoclock" --matrix "große Matrix.mtx" --n 1.5k --op dot,MatMult --impl tuned )"
      R"(--verbose --max-time 0.01 --json "my results/r 1.json")");
  ASSERT_EQ(last.status, 0) << last.err;
  const auto results = json("my results/r 1.json")["results"];
  EXPECT_EQ(results[0]["problem"]["name"], "große Matrix.mtx");
  EXPECT_NEAR(results[0]["checksum"], std::hypot(1.5, 0.25 * 1.125), 1e-14);
  EXPECT_EQ(results[1]["problem"]["name"], "n=1500");
  for (const std::string format : {"text", "csv"}) {
    const std::string show = R"("$TWOCLOCK"-results show "my results" --format )" + format;
    EXPECT_EQ(shell(german + show).out, shell("LC_ALL=C " + show).out);
  }
  EXPECT_THAT(last.out,
              testing::StartsWith(shell(R"(LC_ALL=C "$TWOCLOCK"-results show "my results")").out));
}

// In the GPU builds, `ctest -R no-gpu` runs this one alone.
TEST_F(Faults, AGpuBuildThatSeesNoGpuSaysSoOnce) {
  const std::string hidden = "export CUDA_VISIBLE_DEVICES=-1 HIP_VISIBLE_DEVICES=-1; ";
  const Outcome version = shell(hidden + R"("$TWOCLOCK" --version)");
  ASSERT_EQ(version.status, 0) << version.err;
  if (version.out.contains("openmp")) GTEST_SKIP() << "not a GPU build";
  const Outcome outcome = shell(hidden + launcher(2) + R"(sh -c '"$TWOCLOCK"; echo $?')");
  EXPECT_EQ(outcome.out, "2\n2\n");
  EXPECT_THAT(outcome.err,
              testing::AllOf(HasSubstr("shows it no GPU"), HasSubstr("--backend openmp")));
  EXPECT_EQ(outcome.err.find("twoclock: "), outcome.err.rfind("twoclock: ")) << outcome.err;
  EXPECT_EQ(shell("ls").out, "err\nout\n");
}

}  // namespace
}  // namespace twoclock::test
