#pragma once

// What PETSc's events are, and which run inside which.

#include <optional>
#include <string_view>

namespace twoclock {

enum class Role {
  // The program's own events, and PETSc's rarer ones.
  unknown,
  // Encloses other events.
  solver,
  // Calls the program's own code.
  callback,
  setup,
  // Work inside the set-up.
  setup_step,
  kernel,
  // A kernel that ends in an allreduce.
  reduction,
  halo_start,
  halo_end,
  // Does next to nothing until all ranks have arrived.
  meeting,
  gpu_copy,
  file,
  other,
};

struct KnownEvent {
  // A * at its end stands for anything.
  std::string_view pattern;
  Role role;
  // The events that it usually runs inside, from the nearest, separated by commas.
  std::string_view inside = "";
};

// Outer events come before those inside them. Null for an unknown one.
const KnownEvent* find_event(std::string_view name);

inline Role role_of(std::string_view name) {
  const KnownEvent* known = find_event(name);
  return known != nullptr ? known->role : Role::unknown;
}

// Of an event such as "MGSmooth Level 2". Level 0 is the coarsest.
std::optional<int> multigrid_level_of(std::string_view name);

}  // namespace twoclock
