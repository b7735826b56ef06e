#pragma once

#include "kernels/machine/machine.hpp"

namespace twoclock::test {

// The real back end, on all the ranks of the test run. Tests that use it must not leave early on
// one rank alone, so they use EXPECT and not ASSERT.
Machine& machine();

inline const Communicator& world() { return machine().ranks.all; }

}  // namespace twoclock::test
