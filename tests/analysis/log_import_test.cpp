#include "analysis/petsc/log_import.hpp"

#include <gmock/gmock.h>

#include <format>
#include <ranges>

#include "analysis/comparison/matching.hpp"
#include "analysis/petsc/profile.hpp"
#include "parallel/errors.hpp"
#include "tests/analysis/logs.hpp"
#include "tests/analysis/records.hpp"

namespace twoclock::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(PetscLog, ReadsRowsInsideJobOutput) {
  const auto logs = read_petsc_logs(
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
  EXPECT_EQ(record.log->stages.size(), 0U);
}

TEST(PetscLog, SplitsColumnsThatRunTogether) {
  const std::string rest = " 0.0e+00 0.0e+00 0.0e+00  0  0  0  0  0   0  0  0  0  0     0\n";
  const PetscLog log =
      read_petsc_logs("VecSet                 9 1.0 1.2345e-022003.8 9.77e+0513.3" + rest +
                      "VecSet              2000012.5 1.0000e-02 1.0 0.00e+00 0.0" + rest +
                      "VecSet           1234567125.5 1.0000e-02 1.0 0.00e+00 0.0" + rest +
                      "VecSet 1234567125.5 2.0000e-02 1.0 0.00e+00 0.0" + rest)
          .at(0);
  ASSERT_EQ(log.events.size(), 3U);
  EXPECT_EQ(log.events[0].row.time_s, 1.2345e-2);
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
    const LogEvent event = read_petsc_logs(row).at(0).events.at(0);
    EXPECT_EQ(event.total_mflops, 10000) << row;
    EXPECT_EQ(event.row.gpu_mflops, 12000) << row;
    EXPECT_EQ(event.row.megabytes_from_gpu, 20) << row;
  }
  EXPECT_FALSE(read_petsc_logs(product_row("   5   6   7   8")).at(0).events.at(0).row.gpu_mflops);
}

TEST(PetscLog, ReportsACutRowAndGuessesNothing) {
  const Record record =
      imported(product_row() + "VecDot 10 1.0 1.0000e-03 1.0 2.00e+06 1.0 0.0e+00\nsome output\n" +
               product_row("   12000    200"));
  EXPECT_EQ(record.results.size(), 1U);
  EXPECT_THAT(record.context.unread_rows, ElementsAre(HasSubstr("line 2"), HasSubstr("line 4")));
  EXPECT_THAT(ids_in(record), ElementsAre("unread-rows"));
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

TEST(PetscLog, TakesOffWhatOthersPutBeforeALine) {
  for (const std::string prefix :
       {"20:", "run.3/job.out:20:", "job.out:", " 12: ", "[1,0]<stdout>:", "> > ", "&gt; ",
        "Tue Jan  5 04:30:11 2027<stdout>:", "Jan  5 04:30:11 ", "2027-01-05T04:30:11.12Z ",
        "2027-01-05 04:30:11,5 ", "[04:30:11] 0: ", "solver-1  | ", "\x1b[0;32m", "\xc2\xa0\xa0"}) {
    const auto logs = read_petsc_logs(
        std::format("{0}--- Event Stage 1: Solve\n{0}\n{0}{1}", prefix, product_row()));
    ASSERT_EQ(logs.at(0).events.size(), 1U) << prefix;
    EXPECT_EQ(logs[0].events[0].name, "MatMult") << prefix;
    EXPECT_EQ(logs[0].events[0].stage, "Solve") << prefix;
  }
}

TEST(PetscLog, ReadsARowInsideProseOnce) {
  const std::string row = product_row("  <-- is this slow?");
  const auto logs = read_petsc_logs("--- Event Stage 0: Main Stage\nMy log says: " + row +
                                    "Thanks\n> My log says: " + row);
  ASSERT_EQ(logs.at(0).events.size(), 1U);
  EXPECT_EQ(logs[0].events[0].name, "MatMult");
}

TEST(PetscLog, GivesOneProfileInEveryForm) {
  const std::string xml =
      "<?xml "
      "version='1.0'?><root><petscroot><runspecification><nprocesses>2</nprocesses></"
      "runspecification>"
      "<timertree><totaltime>10</totaltime><event><name>KSPSolve</name><time><value>80</value></"
      "time><ncalls><value>2</value></ncalls>"
      "<events><event><name>MatMult</name><time><value>50</value></time><ncalls><value>100</"
      "value></ncalls></event>"
      "<event><name>self</name><time><value>30</value></time></event></events></event></"
      "timertree></petscroot></root>";
  const std::string csv =
      "Stage Name,Event Name,Rank,Count,Time,Num Messages,Message Length,Num "
      "Reductions,FLOP,dof0,2\r\n"
      "Main Stage,summary,0,1,10,0,0,0,9\r\nMain Stage,summary,1,1,10,0,0,0,9\r\n"
      "Main Stage,KSPSolve,0,2,8,0,0,0,9\r\nMain Stage,KSPSolve,1,2,8,0,0,0,9\r\n"
      "Main Stage,MatMult,0,200,5,0,0,0,7\r\nMain Stage,MatMult,1,200,5,0,0,0,7\r\n";
  const std::string flames =
      "Main Stage 2000000\nMain Stage;KSPSolve 3000000\nMain Stage;KSPSolve;MatMult 5000000\n";
  for (const std::string& content :
       {xml, csv, flames, whole_log(2, 10, {{"MatMult", 200, 5}, {"KSPSolve", 2, 8}})}) {
    const Record record = imported(content);
    const Profile profile(record);
    const EventNode& solve = profile.stages().at(0).events.at(0);
    EXPECT_EQ(solve.row->op, "KSPSolve");
    EXPECT_DOUBLE_EQ(solve.own_s(), 3);
    EXPECT_DOUBLE_EQ(profile.stages()[0].uncovered_s().value(), 2);
    EXPECT_EQ(solve.inner.at(0).row->count, content == flames ? std::nullopt : std::optional(200));
  }
  for (const std::string& whole : {xml, csv})
    EXPECT_THROW(read_petsc_logs(whole.substr(0, whole.size() - 20)), InputError);
}

TEST(LogImport, CountsAsPetscDoes) {
  const auto sizes = [](double flop_factor, const std::string& rest) {
    const Record record = imported(whole_log(1, 10,
                                             {{"MatAssemblyEnd", 1, 1},
                                              {"MatMult", 100, 1, 1, flop_factor * 13e8},
                                              {"VecAXPY", 100, 1, 1, flop_factor * 2e8},
                                              {"VecAYPX", 100, 1, 1, 1e8}},
                                             rest));
    EXPECT_FALSE(record.results[3].bytes);
    return std::tuple(record.results[2].problem.rows, record.results[1].problem.nonzeros,
                      record.results[2].bytes);
  };
  EXPECT_EQ(sizes(1, ""), std::tuple(1'000'000, 7'000'000, 24'000'000));
  EXPECT_EQ(sizes(1, "#PETSc Option Table entries:\n-mat_type aijkokkos\n"),
            std::tuple(1'000'000, 6'500'000, 24'000'000));
  EXPECT_EQ(sizes(4, "sizeof(PetscScalar) 16 sizeof(PetscInt) 4\n"),
            std::tuple(1'000'000, 7'000'000, 48'000'000));
}

}  // namespace
}  // namespace twoclock::test
