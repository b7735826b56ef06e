#include "kernels/machine/placement.hpp"

#include <gtest/gtest.h>

#include <random>

namespace twoclock {
namespace {

using Plan = std::vector<CpuSet>;

Plan four_cores() { return {{0, 4}, {1, 5}, {2, 6}, {3, 7}}; }

std::vector<int> gpus_of(int visible, int ranks) {
  std::vector<int> gpus(ranks);
  for (int rank = 0; rank < ranks; ++rank) gpus[rank] = choose_gpu(visible, {rank, ranks});
  return gpus;
}

TEST(Placement, RanksSpreadOverTheGpusTheySee) {
  EXPECT_EQ(gpus_of(4, 2), (std::vector{0, 1}));
  EXPECT_EQ(gpus_of(2, 4), (std::vector{0, 0, 1, 1}));
  EXPECT_EQ(gpus_of(3, 4), (std::vector{0, 0, 1, 2}));
  EXPECT_EQ(gpus_of(1, 3), (std::vector{0, 0, 0}));
}

TEST(Placement, OneThreadForEachPhysicalCore) {
  EXPECT_EQ(plan_threads(four_cores(), {0, 1}, std::nullopt), four_cores());
}

TEST(Placement, RanksWithOneMaskSplitIt) {
  EXPECT_EQ(plan_threads(four_cores(), {1, 2}, std::nullopt), (Plan{{2, 6}, {3, 7}}));
  EXPECT_EQ(plan_threads(four_cores(), {2, 3}, std::nullopt), (Plan{{2, 6}}));
}

TEST(Placement, FewerThreadsKeepTheWholeShare) {
  EXPECT_EQ(plan_threads(four_cores(), {0, 2}, 1), (Plan{{0, 1, 4, 5}}));
}

TEST(Placement, TooManyThreadsOrRanksAreNotPinnedToOneCore) {
  EXPECT_EQ(plan_threads(four_cores(), {1, 2}, 3), Plan(3, {2, 3, 6, 7}));
  EXPECT_EQ(plan_threads(four_cores(), {4, 5}, std::nullopt), (Plan{{0, 1, 2, 3, 4, 5, 6, 7}}));
}

TEST(Placement, MasksAreWrittenAsLinuxDoes) {
  EXPECT_EQ(cpu_list({0, 1, 2, 5, 7, 8}), "0-2,5,7-8");
}

TEST(Placement, RanksTakeTheGpusNearTheirCores) {
  using Gpus = std::vector<int>;
  // As on Perlmutter, the GPUs lie in the reverse order of the cores.
  const std::vector<CpuSet> reversed{{6, 7}, {4, 5}, {2, 3}, {0, 1}};
  EXPECT_EQ(assign_gpus({{0, 1}, {2, 3}, {4, 5}, {6, 7}}, reversed), (Gpus{3, 2, 1, 0}));
  EXPECT_EQ(assign_gpus({{0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}}, reversed),
            (Gpus{3, 3, 2, 2, 1, 1, 0, 0}));
  EXPECT_EQ(assign_gpus({{2}}, reversed), Gpus{2});
  // Ranks that are not bound, and GPUs whose place is not known, keep their order.
  const CpuSet all{0, 1, 2, 3, 4, 5, 6, 7};
  EXPECT_EQ(assign_gpus({all, all, all, all}, reversed), (Gpus{0, 1, 2, 3}));
  EXPECT_EQ(assign_gpus({{0}, {1}, {2}, {3}}, {{}, {}}), (Gpus{0, 0, 1, 1}));
  // No GPU is crowded to be near.
  EXPECT_EQ(assign_gpus({{0}, {1}}, {{2, 3}, {0, 1}}), (Gpus{0, 1}));
}

TEST(Placement, EveryRankIsNearItsGpuWhereThatCanBe) {
  std::mt19937 random(5);
  for (int trial = 0; trial < 200; ++trial) {
    const int per_gpu = 1 + trial % 3;
    std::vector<CpuSet> near(8);
    std::vector<CpuSet> masks;
    // Two GPUs share each group of cores, as on Frontier.
    for (int cpu = 0; cpu < 8 * per_gpu; ++cpu) {
      masks.push_back({cpu});
      for (const int die : {0, 1}) near[cpu / (2 * per_gpu) * 2 + die].push_back(cpu);
    }
    std::ranges::shuffle(near, random);
    std::ranges::shuffle(masks, random);
    const auto chosen = assign_gpus(masks, near);
    for (std::size_t rank = 0; rank < masks.size(); ++rank) {
      EXPECT_EQ(shared_cpus(masks[rank], near[chosen[rank]]), 1) << trial;
      EXPECT_EQ(std::ranges::count(chosen, chosen[rank]), per_gpu);
    }
  }
}

}  // namespace
}  // namespace twoclock
