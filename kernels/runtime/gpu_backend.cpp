#include <array>
#include <cstdlib>
#include <iomanip>
#include <sstream>

#include "harness/gate.hpp"
#include "harness/host.hpp"
#include "kernels/runtime/gpu_api.hpp"
#include "kernels/runtime/kokkos_backend.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

// By default a HIP event writes back and invalidates the caches, inside the interval that it ends
// and before the kernel that follows. A fence still does so.
#ifdef hipEventDisableSystemFence
constexpr unsigned kTimingEvent = hipEventDisableSystemFence;
#else
constexpr unsigned kTimingEvent = GPU(EventDefault);
#endif

struct IdleTeam {
  KOKKOS_FUNCTION void operator()(const Kokkos::TeamPolicy<>::member_type& /*member*/) const {}
};

// Until some team has needed scratch memory, Kokkos 4 allocates zero bytes at every team launch.
void reserve_team_scratch() {
  constexpr int kGlobalLevel = 1;
  Kokkos::parallel_for(
      "reserve scratch",
      Kokkos::TeamPolicy<>(1, 64).set_scratch_size(kGlobalLevel, Kokkos::PerTeam(8)), IdleTeam{});
  ExecutionSpace().fence();
}

class GpuBackend final : public KokkosBackend {
 public:
  explicit GpuBackend(const BackendSettings& settings)
      : KokkosBackend(settings), stream_(gpu::stream()), watched_(stream_) {
    reserve_team_scratch();
#ifdef KOKKOS_ENABLE_CUDA
    // Kokkos 3 asks for the least L1 cache device-wide, and then for more for its own kernels
    // alone, which would handicap cuSPARSE and cuBLAS.
    GPU_CHECKED(cudaDeviceSetCacheConfig(cudaFuncCachePreferNone));
#endif
  }

  ~GpuBackend() override {
    // After an error the stream may still be at the gate.
    static_cast<void>(GPU(DeviceSynchronize)());
    for (const auto event : events_) static_cast<void>(GPU(EventDestroy)(event));
  }

  // Device memory comes straight from the runtime. Kokkos 4.2 to 4.4 take it from CUDA's
  // stream-ordered pool, which some GPU-aware MPIs cannot send from.
  void* allocate(const std::string& label, std::size_t bytes, Memory memory) override {
    if (memory != Memory::device) return KokkosBackend::allocate(label, bytes, memory);
    void* data = nullptr;
    const auto allocation = GPU(Malloc)(&data, bytes);
    if (allocation == GPU(ErrorMemoryAllocation)) {
      // Otherwise the next library to look would take the error for its own.
      static_cast<void>(GPU(GetLastError)());
      throw out_of_memory(label, bytes);
    }
    GPU_CHECKED(allocation);
    // Not a kernel: HIP launches fewer than 2^32 threads at once.
    GPU_CHECKED(GPU(MemsetAsync)(data, 0, bytes, stream_));
    fence();
    blocks_[data] = {label, bytes};
    Kokkos::Tools::allocateData(tools_space(), label, data, bytes);
    return data;
  }

  void release(void* data, Memory memory) override {
    if (memory != Memory::device) return KokkosBackend::release(data, memory);
    const Block block = blocks_.extract(data).mapped();
    Kokkos::Tools::deallocateData(tools_space(), block.label, data, block.bytes);
    GPU_CHECKED(GPU(Free)(data));
  }

  bool asynchronous() const override { return true; }
  void fence() override {
    if (every_stream_) {
      GPU_CHECKED(GPU(DeviceSynchronize)());
    } else {
      ExecutionSpace().fence();
    }
  }
  void watch_stream(std::optional<void*> stream) override {
    every_stream_ = stream.has_value();
    watched_ = stream ? static_cast<GPU(Stream_t)>(*stream) : stream_;
  }

  void close_gate() override {
    gate_.close();
#ifdef KOKKOS_ENABLE_CUDA
    const auto pass = [](void* gate) { static_cast<Gate*>(gate)->pass(); };
    GPU_CHECKED(cudaLaunchHostFunc(watched_, pass, &gate_));
#else
    // ROCm 5 has no hipLaunchHostFunc.
    const auto pass = [](hipStream_t, hipError_t, void* gate) { static_cast<Gate*>(gate)->pass(); };
    GPU_CHECKED(hipStreamAddCallback(watched_, pass, &gate_, 0));
#endif
  }
  bool open_gate() override { return gate_.open(); }

  // New events are needed only during warm-up.
  void record(int event) override {
    while (event >= std::ssize(events_))
      GPU_CHECKED(GPU(EventCreateWithFlags)(&events_.emplace_back(), kTimingEvent));
    GPU_CHECKED(GPU(EventRecord)(events_[event], watched_));
  }

  double elapsed_s(int from, int to) override {
    float milliseconds = 0;
    GPU_CHECKED(GPU(EventElapsedTime)(&milliseconds, events_[from], events_[to]));
    return 1e-3 * milliseconds;
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    GPU_CHECKED(GPU(MemcpyAsync)(to, from, bytes, GPU(MemcpyDefault), stream_));
  }

 private:
  // What Kokkos Tools are told about an allocation.
  struct Block {
    std::string label;
    std::size_t bytes;
  };
  static Kokkos::Tools::SpaceHandle tools_space() {
    return Kokkos::Tools::make_space_handle(DeviceSpace::name());
  }

  GPU(Stream_t) stream_;
  GPU(Stream_t) watched_;
  Gate gate_;
  std::map<void*, Block> blocks_;
  bool every_stream_ = false;
  std::vector<GPU(Event_t)> events_;
};

gpu::Properties properties_of(int device) {
  gpu::Properties properties{};
  GPU_CHECKED(GPU(GetDeviceProperties)(&properties, device));
  return properties;
}

std::string hexadecimal(const char (&bytes)[16]) {
  std::ostringstream out;
  out << std::hex << std::setfill('0');
  for (const char byte : bytes) out << std::setw(2) << int{static_cast<unsigned char>(byte)};
  return out.str();
}

std::string pci_address(int device) {
  std::array<char, 32> address{};
  GPU_CHECKED(GPU(DeviceGetPCIBusId)(address.data(), address.size(), device));
  return address.data();
}

std::optional<double> peak_gbs(int clock_khz, int bus_bits) {
  if (clock_khz <= 0 || bus_bits <= 0) return std::nullopt;
  return 2 * 1e-6 * clock_khz * bus_bits / 8;
}

__global__ void spin(std::uint64_t ticks);

#ifdef KOKKOS_ENABLE_CUDA

constexpr const char* kName = "cuda";

// Instances of a partitioned GPU share a bus address, but not a UUID.
std::string identity(int device) { return hexadecimal(properties_of(device).uuid.bytes); }

void add_vendor_facts(int device, GpuInfo& info) {
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    GPU_CHECKED(cudaDeviceGetAttribute(&value, which, device));
    return value;
  };
  info.peak_gbs =
      peak_gbs(attribute(cudaDevAttrMemoryClockRate), attribute(cudaDevAttrGlobalMemoryBusWidth));
#if CUDART_VERSION >= 12030
  // An older driver does not know the attribute; the answer then stays unknown.
  int mps = 0;
  if (cudaDeviceGetAttribute(&mps, cudaDevAttrMpsEnabled, device) == cudaSuccess)
    info.mps = mps != 0;
  static_cast<void>(cudaGetLastError());
#endif
}

__device__ std::uint64_t device_clock() {
  std::uint64_t nanoseconds = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

double ticks_per_second() { return 1e9; }

#else

constexpr const char* kName = "hip";

// Some AMD GPUs all report one UUID.
std::string identity(int device) {
  hipUUID uuid{};
  GPU_CHECKED(hipDeviceGetUuid(&uuid, device));
  return hexadecimal(uuid.bytes) + "@" + pci_address(device);
}

void add_vendor_facts(int device, GpuInfo& info) {
  const auto properties = properties_of(device);
  const std::string architecture = properties.gcnArchName;
  info.mps = false;
  // Up to gfx90a the memory moves two words for each reported tick. Later parts move more, and have
  // a last-level cache of up to 256 MiB that the runtime does not report.
  if (architecture.starts_with("gfx90")) {
    info.peak_gbs = peak_gbs(properties.memoryClockRate, properties.memoryBusWidth);
    // Older drivers report no L2 cache, and a cold case would then start warm. It is at most this.
    if (info.cache_bytes == 0) info.cache_bytes = std::int64_t{8} << 20;
  } else {
    info.cache_bytes += std::int64_t{256} << 20;
  }
}

__device__ std::uint64_t device_clock() {
#if defined(__GFX11__) || defined(__GFX12__)
  return wall_clock64();
#else
  return __builtin_amdgcn_s_memrealtime();
#endif
}

// The counter's rate is constant but differs between parts, so a long run on the host clock gives
// it.
double ticks_per_second() {
  static const double rate = [] {
    constexpr std::uint64_t kTicks = 20'000'000;
    spin<<<1, 1, 0, gpu::stream()>>>(0);
    ExecutionSpace().fence();
    const Kokkos::Timer timer;
    spin<<<1, 1, 0, gpu::stream()>>>(kTicks);
    ExecutionSpace().fence();
    return kTicks / timer.seconds();
  }();
  return rate;
}

#endif

__global__ void spin(std::uint64_t ticks) {
  const std::uint64_t start = device_clock();
  while (device_clock() - start < ticks) {
  }
}

}  // namespace

std::string backend_name() { return kName; }

std::vector<VisibleGpu> visible_gpus() {
  // Kokkos would renumber the devices, and ranks would be counted on GPUs that they do not use.
  if (std::getenv("KOKKOS_VISIBLE_DEVICES") != nullptr) {
    throw InputError(
        "unset KOKKOS_VISIBLE_DEVICES, and choose GPUs with CUDA_VISIBLE_DEVICES or "
        "ROCR_VISIBLE_DEVICES");
  }
  int count = 0;
  const auto status = GPU(GetDeviceCount)(&count);
  if (status != GPU(Success) || count == 0) {
    throw InputError("this is the " + backend_name() + " build, and " + host_name() +
                     " shows it no GPU (" + GPU(GetErrorString)(status) +
                     "). Run it on a GPU node, or use --backend openmp");
  }
  std::vector<VisibleGpu> gpus(count);
  for (int device = 0; device < count; ++device)
    gpus[device] = {identity(device), pci_address(device)};
  return gpus;
}

CpuSet launcher_cpus() { return thread_affinity(); }

std::vector<CpuSet> observed_thread_cpus() { return {thread_affinity()}; }

std::unique_ptr<Backend> start_backend(const BackendSettings& settings) {
  return std::make_unique<GpuBackend>(settings);
}

std::optional<GpuInfo> gpu_info() {
  int device = 0;
  GPU_CHECKED(GPU(GetDevice)(&device));
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  GPU_CHECKED(GPU(MemGetInfo)(&free_bytes, &total_bytes));
  const auto properties = properties_of(device);
  GpuInfo info;
  info.ordinal = device;
  info.model = properties.name;
  info.pci_address = pci_address(device);
  info.cache_bytes = properties.l2CacheSize;
  info.free_bytes = static_cast<double>(free_bytes);
  add_vendor_facts(device, info);
  return info;
}

std::map<std::string, std::string> runtime_versions() {
  int runtime = 0;
  int driver = 0;
  GPU_CHECKED(GPU(RuntimeGetVersion)(&runtime));
  GPU_CHECKED(GPU(DriverGetVersion)(&driver));
  return {{"gpu_runtime", std::to_string(runtime)}, {"gpu_driver", std::to_string(driver)}};
}

void launch_spin_kernel(double duration_s) {
  const auto ticks = static_cast<std::uint64_t>(duration_s * ticks_per_second());
  spin<<<1, 1, 0, gpu::stream()>>>(ticks);
  GPU_CHECKED(GPU(GetLastError)());
}

}  // namespace twoclock
