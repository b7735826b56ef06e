#include <gmock/gmock.h>

#include <format>

#include "kernels/implementations/implementations.hpp"
#include "kernels/implementations/tuned/layouts/gpu_layouts.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/operations.hpp"
#include "tests/support/scratch.hpp"

namespace twoclock::test {
namespace {

using testing::HasSubstr;

// Nodes of `block` unknowns, of which the first has lost `missing`. Each node is coupled to a few
// others within `reach`, and one in `hub_every` to hundreds.
struct Graph {
  std::int64_t nodes;
  int block;
  int missing;
  std::int64_t reach;
  bool symmetric;
  unsigned hub_every = 1000;
};

ProblemSource matrix_of(const Graph& graph, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<std::set<std::int64_t>> neighbours(graph.nodes);
  for (std::int64_t node = 0; node < graph.nodes; ++node) {
    // Some rows stay empty.
    for (auto count = random() % graph.hub_every == 0 ? 600 : random() % 5; count > 0; --count) {
      const std::int64_t other = node + random() % (2 * graph.reach + 1) - graph.reach;
      if (other < 0 || other >= graph.nodes) continue;
      neighbours[node].insert({node, other});
      if (graph.symmetric) neighbours[other].insert(node);
    }
  }
  const std::int64_t size = graph.nodes * graph.block - graph.missing;
  const auto read = [=](const Loading& loading) {
    const Layout rows = Layout::even(size, loading.ranks.size(), loading.ranks.rank());
    HostMatrix matrix = empty_matrix(rows, rows);
    for (std::int64_t row = rows.first(); row < rows.end(); ++row) {
      for (const std::int64_t node : neighbours[(row + graph.missing) / graph.block]) {
        const std::int64_t first = node * graph.block - graph.missing;
        for (auto column = std::max<std::int64_t>(first, 0); column < first + graph.block;
             ++column) {
          const std::int64_t key = graph.symmetric ? (row + 3) * (column + 3) : 31 * row + column;
          matrix.local.append(column, static_cast<double>(key % 1009) / 7 - 70);
        }
      }
      matrix.local.end_row();
    }
    return matrix;
  };
  const auto shape = static_cast<double>(size);
  return matrix_problem({std::format("graph:{}", seed), false, {shape, shape, 0}, read});
}

// Checks all three products, and returns the plain one's layout.
std::string checked_layout(const Problem& problem, const Communicator& ranks,
                           Precision precision = Precision::double_) {
  const Transport transport = backend_is_gpu() ? Transport::staged : Transport::gpu_aware;
  std::string layout;
  for (const char* product : {"MatMultTranspose", "MatMultAdd", "MatMult"}) {
    Trial trial(operation_named(product), make_tuned, problem,
                {*machine().backend, ranks, precision, 32, transport});
    EXPECT_EQ(trial.check(Inputs::changed).mismatch, "") << product;
    layout = trial.described().layout.value_or("");
  }
  return layout;
}

TEST(TunedLayouts, FindBlocksOfAnySizeWhereverARankStarts) {
  for (int size = 2; size <= 8; ++size) {
    for (const bool symmetric : {false, true}) {
      // Only a part beyond the cache is mirrored.
      const bool is_mirrored = symmetric && !backend_is_gpu() &&
                               world().size() * machine().context.threads_per_rank <= 2;
      const Graph graph{is_mirrored ? 330'000 / (size * size) : 1500 / size, size,
                        symmetric ? size / 2 : size - 1, 20, symmetric};
      const Problem problem = matrix_of(graph, size).load(world());
      SCOPED_TRACE(std::format("{} {}", size, symmetric));
      const std::string layout = checked_layout(problem, world());
      EXPECT_THAT(layout, HasSubstr(backend_is_gpu() ? std::format("{}x1 strips", size)
                                                     : std::format("{0}x{0} blocks", size)));
      EXPECT_EQ(layout.starts_with("upper"), is_mirrored);
      checked_layout(problem, world(), Precision::single);
    }
  }
}

TEST(TunedLayouts, SortTheRowsOfGraphs) {
  if (world().size() > 2) GTEST_SKIP() << "more ranks would need larger matrices";
  struct Expected {
    Graph graph;
    const char* on_cpu;
  };
  const std::int64_t ranks = world().size();
  for (const auto& [graph, on_cpu] :
       {Expected{{5000, 1, 0, 300, false}, "sorted tiles"},
        Expected{{5000, 1, 0, 8, true, UINT32_MAX}, "sorted tiles"},
        Expected{{20'000, 1, 0, 15'000, false}, "sorted tiles"},
        Expected{{300'000 * ranks, 1, 0, 250'000, false}, "sorted panels"}}) {
    const Problem problem = matrix_of(graph, 1).load(world());
    const std::string layout = checked_layout(problem, world());
    EXPECT_EQ(layout, backend_is_gpu() ? "sorted rows" : on_cpu);
  }
}

TEST(TunedLayouts, MirrorTilesOfShortRowsOnlyWhereManyThreadsShareTheMemory) {
  if (backend_is_gpu() || world().size() > 2 || machine().context.threads_per_rank > 2)
    GTEST_SKIP() << "this needs a CPU, and parts that are too large for its cache";
  const std::int64_t ranks = world().size();
  const Problem problem = matrix_of({200'000 * ranks, 1, 0, 500, true}, 1).load(world());
  Backend& backend = *machine().backend;
  const int observed = backend.threads_on_node();
  EXPECT_EQ(observed, ranks * machine().context.threads_per_rank);
  EXPECT_EQ(checked_layout(problem, world()), "sorted tiles");
  backend.set_threads_on_node(64);
  EXPECT_EQ(checked_layout(problem, world()), "upper sorted tiles");
  backend.set_threads_on_node(observed);
}

TEST(TunedLayouts, MirrorTilesOfLongRows) {
  if (backend_is_gpu() || world().size() > 2 || machine().context.threads_per_rank > 2)
    GTEST_SKIP() << "this needs a CPU, and parts that are too large for its cache";
  const std::string mesh = std::format("mesh:{}:symmetric", 80'000 * world().size());
  EXPECT_EQ(checked_layout(matrix_problem(open_matrix(mesh)).load(world()), world()),
            "upper sorted tiles");
}

TEST(TunedLayouts, SendTheYOfAGridPastCachesThatItOutgrows) {
  if (backend_is_gpu()) GTEST_SKIP() << "this needs a CPU";
  const Problem problem = matrix_problem(open_matrix("poisson7:23:unsymmetric")).load(world());
  Backend& backend = *machine().backend;
  const std::int64_t observed = backend.cache_bytes_per_thread();
  backend.set_cache_bytes_per_thread(1024);
  for (const Precision precision : {Precision::double_, Precision::single})
    EXPECT_EQ(checked_layout(problem, world(), precision), "diagonal slices");
  backend.set_cache_bytes_per_thread(observed);
}

// For a symmetric matrix, the entries are those of its lower triangle.
Problem problem_of(std::int64_t size, bool symmetric, const std::string& entries) {
  const Scratch scratch;
  const std::string path = scratch.write(
      "a.mtx", std::format("%%MatrixMarket matrix coordinate real {0}\n{1} {1} {2}\n{3}",
                           symmetric ? "symmetric" : "general", size,
                           std::ranges::count(entries, '\n'), entries));
  return matrix_problem(open_matrix(path)).load(world());
}

// Nodes have one to five unknowns. Those that a node is coupled to lie apart, or blocks would fit.
Problem uneven_nodes(int nodes, bool symmetric) {
  std::mt19937 random(2);
  std::vector<std::int64_t> starts{0};
  for (int node = 0; node < nodes; ++node) starts.push_back(starts.back() + 1 + random() % 5);
  std::string entries;
  const auto couple = [&](int node, int other) {
    for (auto row = starts[node]; row < starts[node + 1]; ++row) {
      for (auto column = starts[other]; column < starts[other + 1]; ++column) {
        if (random() % 30 != 0 && (!symmetric || column <= row))
          entries += std::format("{} {} {}\n", row + 1, column + 1, random() % 99 + 1);
      }
    }
  };
  for (int node = 0; node < nodes; ++node) {
    for (int other = std::max(node - 40, 0); other < std::min(node + 40, nodes);
         other += 2 + static_cast<int>(random() % 8))
      couple(node, other);
  }
  return problem_of(starts.back(), symmetric, entries);
}

TEST(TunedLayouts, GroupTheRowsOfUnevenNodes) {
  const Problem problem = uneven_nodes(900, false);
  for (const Precision precision : {Precision::double_, Precision::single})
    EXPECT_EQ(checked_layout(problem, world(), precision),
              backend_is_gpu() ? "sorted rows" : "row groups");
}

TEST(TunedLayouts, MirrorTheGroupsOfALargeSymmetricMatrix) {
  if (backend_is_gpu() || world().size() * machine().context.threads_per_rank > 2)
    GTEST_SKIP() << "only a large part on a CPU is mirrored";
  const Problem problem = uneven_nodes(12'000, true);
  for (const Precision precision : {Precision::double_, Precision::single})
    EXPECT_EQ(checked_layout(problem, world(), precision), "upper row groups");
}

// The diagonals move every 200 rows, so there are too many to store them whole.
TEST(TunedLayouts, MirrorTheSlicesOfALargeSymmetricMatrix) {
  if (backend_is_gpu() || world().size() * machine().context.threads_per_rank > 2)
    GTEST_SKIP() << "this needs a CPU, and parts that are too large for its cache";
  constexpr int kRows = 90'003;
  std::string entries;
  for (int row = 1; row <= kRows; ++row) {
    const int far = 20 + row / 200 * 7 % 900;
    for (const int distance : {0, 1, 2, 5, far, far + 1, far + 2, 2 * far, 2 * far + 1}) {
      if (distance < row)
        entries += std::format("{} {} {}\n", row, row - distance, (7 * row + distance) % 97 + 1);
    }
  }
  const Problem problem = problem_of(kRows, true, entries);
  for (const Precision precision : {Precision::double_, Precision::single})
    EXPECT_EQ(checked_layout(problem, world(), precision), "upper diagonal slices");
}

TEST(TunedLayouts, MirrorAWideBand) {
  if (backend_is_gpu()) GTEST_SKIP() << "a GPU takes only a few diagonals";
  if (machine().context.threads_per_rank > 8)
    GTEST_SKIP() << "each thread's part would be too thin";
  constexpr int kSize = 5003;
  std::string entries;
  for (int row = 1; row <= kSize; ++row) {
    for (int column = std::max(row - 37, 1); column <= row; ++column)
      entries += std::format("{} {} {}\n", row, column, (31 * row + column) % 97 + 1);
  }
  EXPECT_THAT(checked_layout(problem_of(kSize, true, entries), world()),
              testing::StartsWith("upper diagonals"));
}

// The planes are shorter and longer than the rows that one pass takes.
TEST(TunedLayouts, StreamTheDiagonalsOfALargeGrid) {
  if (world().size() > 1) GTEST_SKIP() << "more ranks would need a larger grid";
  std::vector<std::string> grids{"poisson7:97x101x37"};
  // A GPU has one kernel for grids of any size.
  if (!backend_is_gpu())
    grids.append_range(std::array{"poisson27:53x47x43", "poisson27:131x127x17"});
  for (const std::string& grid : grids) {
    const Problem problem = matrix_problem(open_matrix(grid + ":symmetric")).load(world());
    const std::string layout = checked_layout(problem, world());
    // With more threads a part is too thin for whole diagonals.
    if (machine().context.threads_per_rank <= 2) {
      EXPECT_EQ(layout, "upper diagonals") << grid;
    }
    if (!backend_is_gpu()) checked_layout(problem, world(), Precision::single);
  }
}

// These are prefetched in another way, and the grid's y bypasses the caches.
TEST(TunedLayouts, MultiplyLargeParts) {
  if (world().size() > 1 || backend_is_gpu()) GTEST_SKIP() << "one CPU rank shows it";
  const auto named = [](const char* name) { return matrix_problem(open_matrix(name)); };
  for (const auto& [source, layout] :
       {std::pair{named("poisson7:103:unsymmetric"), "diagonal slices"},
        {named("elasticity:22:unsymmetric"), "3x3 blocks"},
        {matrix_of({1'200'000, 1, 0, 1'000'000, false}, 1), "sorted panels"}}) {
    const Problem problem = source.load(world());
    Trial trial(operation_named("MatMult"), make_tuned, problem, {*machine().backend, world()});
    EXPECT_EQ(trial.check(Inputs::changed).mismatch, "") << layout;
    EXPECT_EQ(trial.described().layout, layout);
  }
}

// With the value of one entry below the diagonal multiplied by `factor`.
ProblemSource spoilt(ProblemSource source, double factor) {
  source.matrix.read = [read = source.matrix.read, factor](const Loading& loading) {
    HostMatrix matrix = read(loading);
    matrix.local.values[matrix.local.nonzeros() - 2] *= factor;
    return matrix;
  };
  return matrix_problem(source.matrix);
}

TEST(TunedLayouts, MirrorOnlyWhatIsExactlySymmetric) {
  if (machine().context.threads_per_rank > 8)
    GTEST_SKIP() << "each thread's part would be too thin";
  const bool on_gpu = backend_is_gpu();
  for (const auto& [name, mirrored, whole] :
       {std::tuple{"poisson27:32:symmetric", "upper diagonals",
                   on_gpu ? "diagonals" : "diagonal slices"},
        {"elasticity:17:symmetric", "upper 3x3 blocks", "3x3 blocks"}}) {
    // A GPU, or many threads, mirror blocks only in a far larger matrix.
    if (std::string(whole).contains("blocks") && (on_gpu || machine().context.threads_per_rank > 2))
      continue;
    for (const double factor : {1.0, 1 + 1e-15, 0.0}) {
      const Problem problem =
          spoilt(matrix_problem(open_matrix(name)), factor).load(Communicator::self());
      const std::string layout = checked_layout(problem, Communicator::self());
      // Each thread has a part of its own, and only one part is spoilt.
      EXPECT_THAT(layout, testing::EndsWith(factor == 1 ? mirrored : whole)) << factor;
      EXPECT_EQ(layout == mirrored, factor == 1) << factor;
    }
  }
}

// A GPU of few threads mirrors even a small matrix.
TEST(TunedLayouts, MirrorStripsOnlyIfExactlySymmetric) {
  for (const double factor : {1.0, 1 + 1e-15, 0.0}) {
    const Problem problem = spoilt(matrix_problem(open_matrix("elasticity:6:symmetric")), factor)
                                .load(Communicator::self());
    const auto part =
        tuned::lay_out_for_gpu(problem.matrix.local, {.resident_threads = 64, .adds = false});
    EXPECT_EQ(std::visit([](const auto& layout) { return layout.name(); }, part),
              factor == 1 ? "upper 3x1 strips" : "3x1 strips")
        << factor;
  }
}

TEST(TunedLayouts, StateTheBytesThatTheyHold) {
  const Problem problem = matrix_problem(open_matrix("poisson7:40:unsymmetric")).load(world());
  Trial trial(operation_named("MatMult"), make_tuned, problem, {*machine().backend, world()});
  trial.check(Inputs::standard);
  const Cost cost = trial.inside().cost;
  // Every value, x and y, but next to no indices.
  const double least = 8 * (cost[Count::flops] / 2 + 2 * 40 * 40 * 40);
  EXPECT_THAT(cost[Count::bytes] + cost[Count::extra_bytes],
              testing::AllOf(testing::Ge(least), testing::Le(1.05 * least)));
  EXPECT_GT(trial.described().layout_time_s, 0);
}

}  // namespace
}  // namespace twoclock::test
