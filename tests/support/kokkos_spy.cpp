#include <Kokkos_Core.hpp>
#include <cstring>

#include "tests/support/spy.hpp"

namespace twoclock::test {

void with_kokkos_spy(const std::function<void()>& step) {
  namespace tools = Kokkos::Tools::Experimental;
  const auto kernel = [](const char* /*label*/, std::uint32_t, std::uint64_t*) {
    note_call("kernel");
  };
  tools::set_begin_parallel_for_callback(kernel);
  tools::set_begin_parallel_reduce_callback(kernel);
  tools::set_push_region_callback([](const char* label) {
    note_call("kernel");
    if (watched_calls != nullptr) watched_calls->regions.insert(label);
  });
  tools::set_begin_fence_callback([](const char* label, std::uint32_t, std::uint64_t*) {
    // Kokkos fences around every kernel on a tool's behalf.
    if (std::strstr(label, "Tool Fence") == nullptr) note_call("kokkos fence");
  });
  tools::set_allocate_data_callback([](Kokkos::Profiling::SpaceHandle, const char*, const void*,
                                       std::uint64_t) { note_call("allocate"); });
  step();
  tools::set_callbacks({});
}

}  // namespace twoclock::test
