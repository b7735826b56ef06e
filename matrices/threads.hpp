#pragma once

// Threads for set-up. A CPU build uses the OpenMP threads of its kernels, so that pages end up near
// them. A GPU build links no OpenMP, whose binding could move the thread that launches kernels.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace twoclock {

// In a GPU build.
inline int threads_for_set_up = 1;

inline int thread_count() {
#ifdef _OPENMP
  return omp_get_max_threads();
#else
  return threads_for_set_up;
#endif
}

// Calls `body` with each number below `count`, each thread with consecutive ones. An exception
// comes out on the calling thread.
template <class Body>
void in_parallel(std::int64_t count, const Body& body) {
  const auto shares = static_cast<int>(std::min<std::int64_t>(count, thread_count()));
  std::exception_ptr failure;
  std::mutex mutex;
  const auto take = [&](int share) {
    try {
      for (auto number = count * share / shares; number < count * (share + 1) / shares; ++number)
        body(number);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      failure = std::current_exception();
    }
  };
#ifdef _OPENMP
#pragma omp parallel for schedule(static, 1) if (shares > 1)
  for (int share = 0; share < shares; ++share) take(share);
#else
  std::vector<std::jthread> helpers;
  for (int share = 1; share < shares; ++share) helpers.emplace_back(take, share);
  if (shares > 0) take(0);
  helpers.clear();
#endif
  if (failure) std::rethrow_exception(failure);
}

// The same for jobs of unequal length: a thread that is free takes the next number.
template <class Body>
void in_turns(std::int64_t count, const Body& body) {
  std::atomic<std::int64_t> next = 0;
  in_parallel(std::min<std::int64_t>(count, thread_count()), [&](std::int64_t /*thread*/) {
    for (auto number = next++; number < count; number = next++) body(number);
  });
}

}  // namespace twoclock
