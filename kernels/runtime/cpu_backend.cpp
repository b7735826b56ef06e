#include <dlfcn.h>
#include <omp.h>

#include <cstring>
#include <set>
#include <stdexcept>

#include "harness/cycle_clock.hpp"
#include "kernels/runtime/kokkos.hpp"
#include "kernels/runtime/kokkos_backend.hpp"
#include "kernels/runtime/vector_registers.hpp"

namespace twoclock {
namespace {

// A BLAS with threads of its own would start one on every core, for each rank.
void limit_blas_threads(int threads) {
  for (const char* name :
       {"openblas_set_num_threads", "flexiblas_set_num_threads", "MKL_Set_Num_Threads"}) {
    if (void* setter = dlsym(RTLD_DEFAULT, name)) reinterpret_cast<void (*)(int)>(setter)(threads);
  }
}

class CpuBackend final : public KokkosBackend {
 public:
  explicit CpuBackend(const BackendSettings& settings) : KokkosBackend(settings) {
    limit_blas_threads(settings.threads);
    if (settings.pin_to.empty()) return;
#pragma omp parallel num_threads(settings.threads)
    set_thread_affinity(settings.pin_to[omp_get_thread_num()]);
  }

  bool asynchronous() const override { return false; }
  void fence() override {}
  void record(int /*event*/) override { throw std::logic_error("a CPU has no events"); }
  double elapsed_s(int /*from*/, int /*to*/) override {
    throw std::logic_error("a CPU has no events");
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    std::memcpy(to, from, bytes);
  }
  void copy_past_caches(void* to, const void* from, std::size_t bytes) override {
    const Region region("copy past caches");
    for (std::size_t i = 0; i < bytes / kRegisterBytes; ++i)
      store_past_caches(static_cast<RegisterBits*>(to) + i,
                        static_cast<const RegisterBits*>(from)[i]);
    finish_stores_past_caches();
  }

  std::int64_t host_clock_ns() override {
    return clock_ ? clock_->ordered_ns() : Device::host_clock_ns();
  }
  std::int64_t early_clock_ns() override {
    return clock_ ? clock_->early_ns() : Device::host_clock_ns();
  }

 private:
  std::optional<CycleClock> clock_ = CycleClock::calibrated();
};

}  // namespace

std::string backend_name() { return "openmp"; }

std::vector<VisibleGpu> visible_gpus() { return {}; }

std::optional<GpuInfo> gpu_info() { return std::nullopt; }

// With OMP_PROC_BIND set, OpenMP narrows this thread's mask before main; its places keep the rest.
CpuSet launcher_cpus() {
  if (omp_get_proc_bind() == omp_proc_bind_false) return thread_affinity();
  std::set<int> cpus;
  for (int place = 0; place < omp_get_num_places(); ++place) {
    CpuSet in_place(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, in_place.data());
    cpus.insert(in_place.begin(), in_place.end());
  }
  return cpus.empty() ? thread_affinity() : CpuSet(cpus.begin(), cpus.end());
}

std::unique_ptr<Backend> start_backend(const BackendSettings& settings) {
  // Kokkos 3.4 first starts a team of the default size, whose idle threads would spin on our cores.
  omp_set_num_threads(settings.threads);
  return std::make_unique<CpuBackend>(settings);
}

std::vector<CpuSet> observed_thread_cpus() {
  std::vector<CpuSet> cpus(ExecutionSpace().concurrency());
#pragma omp parallel num_threads(static_cast<int>(cpus.size()))
  cpus[omp_get_thread_num()] = thread_affinity();
  return cpus;
}

std::map<std::string, std::string> runtime_versions() {
  return {{"openmp", std::to_string(_OPENMP)}};
}

void launch_spin_kernel(double duration_s) {
  const double end_s = omp_get_wtime() + duration_s;
  while (omp_get_wtime() < end_s) {
  }
}

}  // namespace twoclock
