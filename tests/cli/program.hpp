#pragma once

// Runs the real program. CTest and scripts/gpu-check say where it is.

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <nlohmann/json.hpp>
#include <string>

#include "tests/support/scratch.hpp"

namespace twoclock::test {

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

class Program : public testing::Test {
 protected:
  Outcome shell(const std::string& command) const {
    const std::string line = "cd '" + scratch.path() + "' && { " + command + "\n} >out 2>err";
    // NOLINTNEXTLINE(bugprone-command-processor): the tests type what a user would
    const int status = std::system(line.c_str());
    return {WEXITSTATUS(status), scratch.read("out"), scratch.read("err")};
  }

  static std::string launcher(int ranks) {
    return R"(timeout 300 "$TWOCLOCK_LAUNCH" "$TWOCLOCK_MPIEXEC" )" + std::to_string(ranks) + " ";
  }

  Outcome run(int ranks, const std::string& arguments) const {
    return shell(launcher(ranks) + R"("$TWOCLOCK" )" + arguments);
  }

  nlohmann::json json(const std::string& name) const {
    return nlohmann::json::parse(scratch.read(name));
  }

  // A short run that must succeed.
  nlohmann::json measure(int ranks, const std::string& arguments) {
    last = run(ranks, "--max-time 0.01 --json r.json " + arguments);
    EXPECT_EQ(last.status, 0) << last.err;
    return json("r.json");
  }

  Scratch scratch;
  Outcome last{};
};

}  // namespace twoclock::test
