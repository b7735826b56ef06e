#pragma once

#include "kernels/machine/machine.hpp"

namespace twoclock {

// What the machine can do with all ranks working at once. Collective.
Limits measure_limits(Machine& machine);

// Times a kernel of known length by both clocks. Returns whether they agree with it.
bool check_clocks(Machine& machine, std::ostream& report);

}  // namespace twoclock
