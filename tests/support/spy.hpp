#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

namespace twoclock::test {

// What MPI, Kokkos and the back end were asked to do, in order, with repeats folded into one.
struct Calls {
  std::vector<std::string> names;
  std::vector<const void*> receive_buffers;
  std::set<std::string> regions;
};

// Null unless a test is watching.
inline Calls* watched_calls = nullptr;

inline void note_call(const char* name) {
  if (watched_calls == nullptr) return;
  auto& names = watched_calls->names;
  if (names.empty() || names.back() != name) names.emplace_back(name);
}

// Runs `step` with Kokkos Tools callbacks that note "kernel", "kokkos fence" and "allocate".
void with_kokkos_spy(const std::function<void()>& step);

}  // namespace twoclock::test
