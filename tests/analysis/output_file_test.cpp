#include "harness/output_file.hpp"

#include <gtest/gtest.h>

#include "parallel/errors.hpp"
#include "tests/support/scratch.hpp"

namespace twoclock::test {
namespace {
namespace fs = std::filesystem;

constexpr const char* kResult = R"({"schema": 1, "context": {}, "results": []})";

TEST(OutputFile, KeepsTheOldContentUntilItsSuccessorIsComplete) {
  const Scratch scratch;
  const OutputFile file(scratch.write("a.json", kResult), Output::result, false);
  file.keep_unfinished("half");
  EXPECT_EQ(scratch.read("a.json"), kResult);
  EXPECT_EQ(scratch.read("a.partial.json"), "half");
  file.replace("new");
  EXPECT_EQ(scratch.read("a.json"), "new");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.path()), {}), 1);
}

TEST(OutputFile, KeepsAPrivateFilePrivate) {
  const Scratch scratch;
  constexpr auto kPrivate = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(scratch.write("a.json", kResult), kPrivate);
  const OutputFile file(scratch.path("a.json"), Output::result, false);
  file.keep_unfinished("half");
  EXPECT_EQ(fs::status(scratch.path("a.partial.json")).permissions(), kPrivate);
  file.replace("new");
  EXPECT_EQ(fs::status(scratch.path("a.json")).permissions(), kPrivate);
}

TEST(OutputFile, ReplacesAnothersFileOnlyByForce) {
  const Scratch scratch;
  for (const Output kind : {Output::result, Output::benchmark_report, Output::matrix}) {
    const std::string path = scratch.write("mine", R"({"results": "of a year's work"})");
    EXPECT_THROW(OutputFile(path, kind, false), InputError);
    OutputFile(path, kind, true).replace("");
    OutputFile(path, kind, false).replace("an empty file has nothing to lose");
    EXPECT_EQ(scratch.read("mine"), "an empty file has nothing to lose");
  }
  scratch.write("mine", "another program has written to this matrix");
  EXPECT_THROW(OutputFile(scratch.path("mine"), Output::matrix, false), InputError);
}

TEST(OutputFile, WritesThroughALink) {
  const Scratch scratch;
  fs::create_symlink(scratch.write("target", kResult), scratch.path("link"));
  OutputFile(scratch.path("link"), Output::result, false).replace("new");
  EXPECT_EQ(scratch.read("target"), "new");
}

TEST(OutputFile, RefusesWhatItCannotReplace) {
  const Scratch scratch;
  EXPECT_THROW(OutputFile(scratch.path("missing/a.json"), Output::result, true), InputError);
  EXPECT_THROW(OutputFile(scratch.path(), Output::result, true), InputError);
}

}  // namespace
}  // namespace twoclock::test
