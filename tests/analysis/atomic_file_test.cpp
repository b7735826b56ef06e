#include "harness/atomic_file.hpp"

#include <gtest/gtest.h>

#include "parallel/errors.hpp"
#include "tests/support/scratch.hpp"

namespace twoclock::test {
namespace {
namespace fs = std::filesystem;

TEST(AtomicFile, KeepsTheOldContentUntilReplacedAndLeavesNoDraft) {
  const Scratch scratch;
  const AtomicFile file(scratch.write("a.json", "old"));
  EXPECT_EQ(scratch.read("a.json"), "old");
  file.replace("new");
  EXPECT_EQ(scratch.read("a.json"), "new");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.path()), {}), 1);
}

TEST(AtomicFile, WritesThroughALink) {
  const Scratch scratch;
  fs::create_symlink(scratch.write("target", "old"), scratch.path("link"));
  AtomicFile(scratch.path("link")).replace("new");
  EXPECT_EQ(scratch.read("target"), "new");
}

TEST(AtomicFile, RefusesWhatItCannotReplace) {
  const Scratch scratch;
  EXPECT_THROW(AtomicFile(scratch.path("missing/a.json")), InputError);
  EXPECT_THROW(AtomicFile(scratch.path()), InputError);
}

}  // namespace
}  // namespace twoclock::test
