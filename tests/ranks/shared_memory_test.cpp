#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "kernels/distributed/mailbox.hpp"
#include "kernels/distributed/reducer.hpp"
#include "tests/support/lazy_backend.hpp"
#include "tests/support/machine.hpp"

namespace twoclock::test {
namespace {

bool on_one_node() { return machine().context.nodes == 1; }

// Each rank is late now and then, so that the others get as far ahead as they can.
void dawdle(int round) {
  if (round % 16 == 3 * world().rank() % 16)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

TEST(SharedMemory, ASenderNeverOverwritesWhatIsUnread) {
  if (!on_one_node()) GTEST_SKIP();
  // A chain, whose first rank has nothing to wait for but its reader.
  const int rank = world().rank();
  std::vector<Message> sends{{rank, 0, 3}};
  std::vector<Message> receives{{rank, 0, 3}};
  if (rank + 1 < world().size()) sends.push_back({rank + 1, 3, 20});
  if (rank > 0) receives.push_back({rank - 1, 3, 20});
  const auto mailbox = Mailbox<double>::make(sends, receives, world(), *machine().backend);
  ASSERT_TRUE(mailbox);
  for (int round = 0; round < 100; ++round) {
    mailbox->use(round / 7 % 2 == 0 || backend_is_gpu() ? Route::caches : Route::memory);
    const DeviceSpan<double> buffer = mailbox->next_outgoing();
    std::iota(buffer.address, buffer.address + buffer.size, 1000 * round + 100 * rank);
    mailbox->send();
    dawdle(round);
    EXPECT_EQ(mailbox->receive(0)[2], 1000 * round + 100 * rank + 2);
    if (rank > 0) {
      EXPECT_EQ(mailbox->receive(1)[19], 1000 * round + 100 * (rank - 1) + 22);
    }
    mailbox->release();
  }
}

TEST(SharedMemory, SumsBelongToTheirRound) {
  HostBackend backend;
  Stopwatch watch(backend);
  Reducer<double> reducer({backend, world()}, false);
  reducer.try_shared_memory();
  const int ranks = world().size();
  for (int round = 0; round < 100; ++round) {
    const auto totals = reducer.reduce(2, true, watch, [&](double* results) {
      dawdle(round);
      results[0] = round;
      results[1] = 2 * world().rank() + 1;
      return Delivery{};
    });
    EXPECT_EQ(totals[0], round * ranks);
    EXPECT_EQ(totals[1], ranks * ranks);
  }
  EXPECT_EQ(reducer.uses_shared_memory(), ranks > 1 && on_one_node());
}

TEST(SharedMemory, IsRefusedBeyondTheNodesRoom) {
  EXPECT_FALSE(SharedWindow::make(world(), std::size_t{1} << 50));
}

TEST(Polling, WaitsForEveryWordOfAResultOrElseFences) {
  LazyBackend backend;
  Stopwatch watch(backend);
  Reducer<double> reducer({backend, Communicator::self()}, true);
  for (const std::size_t bytes_on_time : {0, 4, 8, 12, 16}) {
    const std::array<double, 2> sums{0.1 + static_cast<double>(bytes_on_time), -1 / 3.0};
    bool fenced = false;
    EXPECT_EQ(sums, reducer.reduce(2, true, watch, [&](double* results) {
      std::memcpy(results, sums.data(), bytes_on_time);
      backend.launch([&, results] {
        fenced = true;
        std::ranges::copy(sums, results);
      });
      return Delivery{};
    }));
    EXPECT_EQ(fenced, bytes_on_time < sizeof sums);
    backend.fence();
  }
}

}  // namespace
}  // namespace twoclock::test
