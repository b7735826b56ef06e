#include <format>
#include <set>
#include <sstream>

#include "tests/cli/program.hpp"

namespace twoclock::test {
namespace {

using testing::HasSubstr;
using testing::Not;

void expect_consistent(const nlohmann::json& result) {
  SCOPED_TRACE(result.dump());
  for (const char* statistic : {"min", "median", "mean", "p95", "max"}) {
    EXPECT_GE(result["host_time_s"][statistic], result["device_time_s"][statistic]);
  }
  EXPECT_GT(result["device_time_s"]["median"], 0);
  EXPECT_GE(result["setup_time_s"], result["first_call_time_s"]);
  EXPECT_FALSE(result["kernels"].empty());
  if (result["flops"].is_null()) return;
  const double flops = result["flops"];
  for (const auto& [rate, time] : {std::pair{"effective_gflops", "host_time_s"},
                                   {"achieved_gflops", "device_time_s"},
                                   {"pipelined_gflops", "pipelined_time_s"}}) {
    EXPECT_NEAR(1e9 * result[rate].get<double>() * result[time]["median"].get<double>(), flops,
                1e-9 * flops);
  }
}

// tuned reads such a vector as two halves, which leave one entry over.
TEST_F(Program, GivesOneNormOfALongVectorInEveryImplementation) {
  if (measure(1, "--op norm --n 8")["context"]["gpus"] > 0) GTEST_SKIP() << "for the CPU's kernel";
  const auto results =
      measure(1, "--op norm --impl tuned,kokkos-kernels --n 4194305 --threads 1")["results"];
  const double expected = results.at(0)["checksum"];
  EXPECT_NEAR(results.at(1)["checksum"].get<double>(), expected, 1e-10 * expected);
}

TEST_F(Program, RunsAllFiveOperationsOnAMatrix) {
  const std::string name = "a matrix with a rather long name, as " + std::string(60, 'x') + ".mtx";
  scratch.write(
      name,
      "%%MatrixMarket matrix coordinate real symmetric\n3 3 4\n1 1 2\n3 1 -1\n2 2 2\n3 3 2\n");
  const auto record = measure(2, "--machine mine --halo staged --matrix '" + name + "'");
  EXPECT_EQ(record["complete"], true);
  EXPECT_EQ(record["context"]["machine"], "mine");
  EXPECT_EQ(record["context"]["placement"].size(), 2U);
  std::set<std::string> measured;
  for (const auto& result : record["results"]) {
    if (result["impl"] == "vendor" && result["status"] == "skipped") continue;
    expect_consistent(result);
    measured.insert(result["op"].get<std::string>());
    if (result["op"] != "MatMult") continue;
    EXPECT_NEAR(result["checksum"], std::hypot(0.75, 2.25, 1.5), 1e-14);
    for (const char* phase : {"pack", "device_to_host", "mpi_wait", "host_to_device"})
      EXPECT_GT(result["phases_s"][phase], 0);
  }
  EXPECT_THAT(measured,
              testing::IsSupersetOf({"VecDot", "VecNorm", "VecAXPY", "MatMult", "VecScatter"}));
  std::istringstream table(last.out);
  for (std::string line; std::getline(table, line);) EXPECT_LE(line.size(), 120U) << line;
  EXPECT_THAT(last.out, HasSubstr("Effective is by the host clock"));
  EXPECT_THAT(last.err, HasSubstr("[1/"));
}

TEST_F(Program, GivesTheSameChecksumsOnMoreRanksThanRows) {
  const std::string cases = "--impl tuned --op dot,norm,AXPY,matmult --matrix poisson7:2x2x1";
  const auto one = measure(1, cases)["results"];
  const auto five = measure(5, cases)["results"];
  ASSERT_EQ(five.size(), 4U);
  for (std::size_t index = 0; index < five.size(); ++index) {
    EXPECT_NEAR(five[index]["checksum"], one[index]["checksum"], 1e-13);
  }
}

TEST_F(Program, RunsFusedCgInTunedAloneAndSaysSoIfThatIsLeftOut) {
  const std::string matrix = " --matrix poisson7:6";
  const auto fused = measure(2, "--op CGFused" + matrix)["results"];
  ASSERT_EQ(fused.size(), 1U);
  EXPECT_EQ(fused[0]["impl"], "tuned");
  expect_consistent(fused[0]);
  const auto without = measure(1, "--op CGFused --impl kokkos-kernels" + matrix)["results"];
  EXPECT_EQ(without.at(0)["reason"], "only tuned has CGFused");
  EXPECT_THAT(run(1, "--list --impl kokkos-kernels" + matrix).out,
              testing::AllOf(HasSubstr("CG/"), Not(HasSubstr("CGFused"))));
}

TEST_F(Program, NamesTunedsLayoutAndItsPayback) {
  const auto results = measure(
      2, "--op MatMult --impl kokkos-kernels,tuned --matrix elasticity:4:unsymmetric")["results"];
  EXPECT_TRUE(results[0]["layout"].is_null());
  EXPECT_EQ(results[0]["through_shared_memory"], false);
  EXPECT_THAT(results[1]["layout"], testing::AnyOf("3x3 blocks", "3x1 strips"));
  EXPECT_LT(results[1]["layout_time_s"], results[1]["setup_time_s"]);
  EXPECT_EQ(results[1]["payback"]["over"], "kokkos-kernels");
  EXPECT_THAT(shell(R"("$TWOCLOCK"-results show r.json)").out, HasSubstr("Own layouts"));
}

// Open MPI has shared windows in one component only; other MPIs ignore the variable.
TEST_F(Program, ExchangesWhereMpiIsConfiguredWithoutSharedWindows) {
  last = shell(
      "OMPI_MCA_osc=^sm " + launcher(2) +
      R"("$TWOCLOCK" --max-time 0.01 --json r.json --impl tuned --op CGFused --matrix poisson7:6)");
  EXPECT_EQ(last.status, 0) << last.err;
  const auto result = json("r.json")["results"][0];
  EXPECT_EQ(result["status"], "ok");
  EXPECT_EQ(result["halo"] == "shared-memory", result["through_shared_memory"]);
}

TEST_F(Program, NamesTheTransportThatRanAndGivesAnyToAnyImplementation) {
  const std::string cases =
      "--op MatMult,VecScatter --impl kokkos-kernels,tuned --matrix poisson7:8 --verbose";
  const auto by_default = measure(2, cases);
  if (by_default["context"]["backend"] != "openmp") GTEST_SKIP();
  for (const auto& result : by_default["results"])
    EXPECT_EQ(result["halo"], result["impl"] == "tuned" ? "shared-memory" : "mpi");

  const auto results = measure(2, cases + " --halo staged,gpu-aware,shared-memory")["results"];
  std::multiset<std::string> transports;
  for (const auto& result : results) {
    EXPECT_EQ(result["through_shared_memory"], result["halo"] == "shared-memory");
    EXPECT_EQ(result["traffic"]["device_to_host_copies"], result["halo"] == "staged" ? 2 : 0);
    transports.insert(result["halo"].get<std::string>());
  }
  for (const char* name : {"staged", "mpi", "shared-memory"}) EXPECT_EQ(transports.count(name), 4U);
  EXPECT_THAT(last.out + last.err, Not(HasSubstr("gpu-aware")));
}

TEST_F(Program, EndsItsHelpWithExamples) {
  EXPECT_THAT(run(1, "--help").out,
              testing::ContainsRegex("Examples:\n(  (mpiexec|twoclock)[^\n]*\n+)+$"));
}

TEST_F(Program, SavesAMatrixThatReadsBackTheSame) {
  const std::string cases = "--impl tuned --op MatMult --matrix ";
  const auto generated = measure(1, cases + "blocks:777")["results"][0];
  std::set<std::string> contents;
  for (const std::string bits : {"32", "64"}) {
    EXPECT_EQ(run(3, "--matrix blocks:777 --save-matrix m.petsc --force --index " + bits).status,
              0);
    const auto saved =
        measure(bits == "32" ? 2 : 1, cases + "m.petsc --partition nonzeros")["results"][0];
    EXPECT_EQ(saved["problem"]["nonzeros"], generated["problem"]["nonzeros"]);
    EXPECT_GT(saved["problem"]["load_time_s"], 0);
    EXPECT_NEAR(saved["checksum"], generated["checksum"], 1e-9);
    contents.insert(saved["problem"]["content"].get<std::string>());
  }
  run(1, "--matrix blocks:777:seed=2 --save-matrix m.petsc --force");
  contents.insert(
      measure(1, cases + "m.petsc")["results"][0]["problem"]["content"].get<std::string>());
  EXPECT_EQ(contents.size(), 2U);
}

TEST_F(Program, TakesSizesPerRank) {
  EXPECT_EQ(run(3,
                "--list --impl tuned --op dot,MatMult --n 100 --matrix poisson7:4 --size-per rank "
                "--partition boxes --halo staged")
                .out,
            "MatMult/tuned/poisson7:4x4x12+boxes/double/i32/warm/staged\nVecDot/tuned/n=300/double/"
            "i32/warm\n");
}

TEST_F(Program, ExplainsWhatItCannotMeasure) {
  const auto results = measure(
      1, "--impl tuned --op MatMult,VecScatter --matrix poisson7:4 --cache cold")["results"];
  EXPECT_TRUE(results[0]["pipelined_time_s"].is_null());
  EXPECT_THAT(results[0]["null_reasons"]["pipelined_time_s"].get<std::string>(), HasSubstr("cold"));
  EXPECT_EQ(results[1]["status"], "skipped");
  EXPECT_THAT(results[1]["reason"].get<std::string>(), HasSubstr("no halo"));
}

TEST_F(Program, ListsWithoutMeasuring) {
  const Outcome listed =
      run(2, "--list --op VecScatter --impl tuned --n 1k,1000,2Ki --halo staged");
  EXPECT_EQ(listed.out,
            "VecScatter/tuned/message=1000/double/i32/warm/staged\n"
            "VecScatter/tuned/message=2048/double/i32/warm/staged\n");
  EXPECT_EQ(shell("ls").out, "err\nout\n");
}

TEST_F(Program, ListsEachVendorFormatThatWasAskedForAndNoOther) {
  const std::string listed = run(1,
                                 "--list --op MatMultTranspose --impl vendor --matrix elasticity:3 "
                                 "--halo staged --vendor-format sell,bsr")
                                 .out;
  EXPECT_EQ(std::ranges::count(listed, '\n'), 2);
  // No build has these for a transpose.
  EXPECT_THAT(listed, HasSubstr("/staged/sell  skipped, "));
  EXPECT_THAT(listed, HasSubstr("/staged/bsr  skipped, "));
}

TEST_F(Program, ListsTheDefaultSuite) {
  const std::string listed = run(1, "--list").out;
  for (const char* name : {"VecDot/tuned/n=4096/", "VecAXPY/vendor/n=67108864/",
                           "MatMult/kokkos-kernels/poisson27:128/",
                           "VecScatter/tuned/message=262144/", "CG/tuned/poisson7:64/"}) {
    EXPECT_THAT(listed, HasSubstr(name));
  }
}

TEST_F(Program, FiltersAndReportsThroughGoogleBenchmark) {
  const Outcome outcome =
      shell("BENCHMARK_ENABLE_RANDOM_INTERLEAVING=true " + launcher(3) +
            R"("$TWOCLOCK" --n 999 --max-time 0.01 --json r.json --benchmark_out=gb.json )"
            "--benchmark_filter='^Vec(Dot|Norm)/tuned' --benchmark_min_time=0.001s "
            "--benchmark_format=json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto runs = json("gb.json")["benchmarks"];
  const auto results = json("r.json")["results"];
  ASSERT_EQ(runs.size(), 2U);
  EXPECT_EQ(nlohmann::json::parse(outcome.out)["benchmarks"], runs);
  EXPECT_EQ(runs[1]["name"], "VecNorm/tuned/n=999/double/i32/warm/manual_time");
  EXPECT_EQ(runs[1]["iterations"], results[1]["host_time_s"]["samples"]);
  EXPECT_NEAR(runs[1]["real_time"].get<double>() / results[1]["host_time_s"]["mean"].get<double>(),
              1e6, 1);
}

TEST_F(Program, NeverPutsTwoThreadsOnOneCoreWhileAnotherIsFree) {
  for (const char* environment : {"", "OMP_PROC_BIND=true OMP_PLACES=cores "}) {
    last = shell(std::string("env -u OMP_NUM_THREADS ") + environment + launcher(2) +
                 R"("$TWOCLOCK" --n 8 --op dot --impl tuned --json r.json)");
    const auto context = json("r.json")["context"];
    if (context["backend"] != "openmp" ||
        shell("test $(lscpu -p=core | grep -v '#' | sort -u | wc -l) -gt 1").status != 0)
      GTEST_SKIP();
    std::set<std::string> masks;
    for (const auto& rank : context["placement"])
      masks.insert(rank["thread_cpus"].begin(), rank["thread_cpus"].end());
    EXPECT_EQ(masks.size(), 2 * context["threads_per_rank"].get<std::size_t>())
        << context["placement"];
    EXPECT_EQ(context["cores_oversubscribed"], false);
  }
}

TEST_F(Program, RefusesBadInputOnceOnEveryRankBeforeMeasuring) {
  scratch.write("cut.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n");
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"--op VecFoo", "unknown name 'VecFoo'"},
           {"--impl fastest", "unknown name 'fastest'"},
           {"--n 1.5", "not a whole number"},
           {"--frobnicate", "--frobnicate"},
           {"--matrix missing.mtx", "missing.mtx: no such file"},
           {"--matrix poisson7:0", "poisson7:0: the size"},
           {"--matrix poisson7:4 --matrix cut.mtx", "cut.mtx:3: the file ends after 1 of 2"},
           {"--matrix cut.mtx --json cut.mtx", "names the same file"},
           {"--json nowhere/r.json", "cannot write nowhere/r.json"},
           {"--n 3000000000 --size-per rank", "3000000000 entries, too many for 32-bit indices"},
           {"--matrix poisson27:99999999", "32-bit indices"},
           {"--n 1e14 --index 64", "memory for each rank"},
           {"--benchmark_filter=nothing", "matches a case"},
           {"'--benchmark_filter=('", "regular expression"}}) {
    const Outcome outcome =
        shell(launcher(2) + R"(sh -c '"$TWOCLOCK" "$@"; echo $?' - )" + arguments);
    EXPECT_EQ(outcome.out, "2\n2\n") << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(outcome.err.find("twoclock: "), outcome.err.rfind("twoclock: ")) << outcome.err;
    EXPECT_THAT(outcome.err, Not(HasSubstr("[1/")));
  }
}

TEST_F(Program, ReplacesOnlyItsOwnFiles) {
  const std::string dot = R"("$TWOCLOCK" --op dot --impl tuned --n 8 --max-time 0.001 )";
  scratch.write(
      "job.out",
      "VecSet 9 1.0 1.0000e-02 1.0 0.00e+00 0.0 0.0e+00 0.0e+00 0.0e+00 0 0 0 0 0 0 0 0 0 0 0\n");
  for (const std::string& command :
       {dot + "--json mine", dot + "--json r.json --benchmark_out mine",
        dot + "--json r.json --benchmark_out_format console --benchmark_out mine",
        std::string(R"("$TWOCLOCK"-results import job.out --json mine)"),
        std::string(R"("$TWOCLOCK" --matrix poisson7:2 --save-matrix mine)")}) {
    SCOPED_TRACE(command);
    scratch.write("mine", "my notes");
    EXPECT_THAT(shell(command).err, HasSubstr("--force"));
    EXPECT_EQ(scratch.read("mine"), "my notes");
    EXPECT_EQ(shell(command + " --force").status, 0);
    EXPECT_NE(scratch.read("mine"), "my notes");
    // A matrix is recognised only where the file system has attributes.
    EXPECT_TRUE(command.contains("--save-matrix") || shell(command).status == 0);
  }
}

TEST_F(Program, RefusesAnOptionWithoutEffect) {
  for (const auto& [option, rest] : std::vector<std::pair<std::string, std::string>>{
           {"--levels 2", "--op CG"},
           {"--rtol 0.1", "--op MatMult"},
           {"--vectors 3", ""},
           {"--petsc-options=-a", ""},
           {"--n 5", "--op MatMult"},
           {"--matrix poisson7:4", "--op dot --n 5"},
           {"--message 5", "--op dot"},
           {"--halo staged", "--op axpy"},
           {"--partition nonzeros", "--n 5"},
           {"--size-per rank", ""},
           {"--suite-devices 2", "--n 5"},
           {"--coarse-placement spread", "--op MG"},
           {"--list", "--matrix poisson7:4 --save-matrix m"},
           {"--json r.json", "--check-clocks"}}) {
    const Outcome outcome = shell(std::format(R"("$TWOCLOCK" {} {})", option, rest));
    EXPECT_EQ(outcome.status, 2) << option;
    EXPECT_THAT(outcome.err,
                HasSubstr(option.substr(0, option.find_first_of(" =")) + " has no effect"));
  }
}

}  // namespace
}  // namespace twoclock::test
