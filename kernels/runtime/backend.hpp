#pragma once

// The back end as the rest of the program sees it. Nothing here needs Kokkos or a GPU compiler.

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness/device.hpp"
#include "harness/topology.hpp"
#include "kernels/runtime/sweep.hpp"

namespace twoclock {

// Pinned memory is host memory that kernels and queued copies can reach.
enum class Memory { device, pinned };

struct SweepKernel {
  std::string name;
  std::function<void()> launch;
};

class Backend : public Device {
 public:
  // Throws Unsupported when memory runs out.
  virtual void* allocate(const std::string& label, std::size_t bytes, Memory memory) = 0;
  virtual void release(void* data, Memory memory) = 0;
  // Queued like a kernel: neither side may be touched before a fence.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  // On a CPU this one writes straight to memory. Both sides must be whole cache lines.
  virtual void copy_past_caches(void* to, const void* from, std::size_t bytes) {
    copy(to, from, bytes);
    fence();
  }
  // For a library that launches on a stream of its own: events and gates go there, and fences cover
  // the whole device, until this is called with nothing.
  virtual void watch_stream(std::optional<void*> /*stream*/) {}
  // Several kernels for one sweep, of which a yardstick takes the fastest.
  virtual std::vector<SweepKernel> sweep_kernels(const Sweep& /*sweep*/, SweepBuffer /*buffer*/) {
    throw std::logic_error("this back end is not for timing");
  }

  // Of all the ranks that draw on this node's memory.
  int threads_on_node() const { return threads_on_node_; }
  void set_threads_on_node(int threads) { threads_on_node_ = threads; }
  // On a CPU, each of those threads' share of the caches.
  std::int64_t cache_bytes_per_thread() const { return cache_bytes_per_thread_; }
  void set_cache_bytes_per_thread(std::int64_t bytes) { cache_bytes_per_thread_ = bytes; }

 private:
  int threads_on_node_ = 1;
  // Generous, for a machine that does not tell its caches.
  std::int64_t cache_bytes_per_thread_ = 32 << 20;
};

struct GpuInfo {
  int ordinal = 0;
  std::string model;
  std::string pci_address;
  std::optional<double> peak_gbs;
  std::int64_t cache_bytes = 0;
  double free_bytes = 0;
  std::optional<bool> mps;
};

struct BackendSettings {
  int gpu = 0;
  int threads = 1;
  // One set for each thread; empty leaves the threads where they are.
  std::vector<CpuSet> pin_to;
};

// "openmp", "cuda" or "hip".
std::string backend_name();
inline bool backend_is_gpu() { return backend_name() != "openmp"; }

struct VisibleGpu {
  // The same in every process, whatever it was shown.
  std::string identity;
  std::string pci_address;
};

// Empty on a CPU back end; a GPU back end that sees no GPU throws InputError.
std::vector<VisibleGpu> visible_gpus();
CpuSet launcher_cpus();

// Starts Kokkos, which can be done once in a process.
std::unique_ptr<Backend> start_backend(const BackendSettings& settings);

// These need a started back end.
std::optional<GpuInfo> gpu_info();
std::vector<CpuSet> observed_thread_cpus();
std::map<std::string, std::string> runtime_versions();
void launch_empty_kernel();
// Launches a kernel that watches the device's own clock for this long.
void launch_spin_kernel(double duration_s);
// The labels of the Kokkos kernels and regions that `step` starts, each once.
std::vector<std::string> trace_kernels(const std::function<void()>& step);

}  // namespace twoclock
