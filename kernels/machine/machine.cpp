#include "kernels/machine/machine.hpp"

#include <strings.h>

#include <cstdlib>
#include <format>
#include <iterator>
#include <ranges>
#include <set>
#include <sstream>

#include "harness/host.hpp"
#include "kernels/implementations/device_kernels.hpp"
#include "kernels/machine/gpu_aware_mpi.hpp"
#include "kernels/machine/placement.hpp"
#include "matrices/host_array.hpp"
#include "matrices/threads.hpp"

namespace twoclock {
namespace {

Share share_of(const Communicator& node, const std::string& resources) {
  const Communicator sharers = node.same(resources);
  return {sharers.rank(), sharers.size()};
}

std::string joined(const std::vector<std::string>& words) {
  std::string line;
  for (const auto& word : words) line += word + " ";
  return line;
}

template <class T>
std::vector<T> words_of(const std::string& line) {
  std::istringstream in(line);
  return {std::istream_iterator<T>(in), {}};
}

std::optional<int> threads_from_environment() {
  const char* setting = std::getenv("OMP_NUM_THREADS");
  const auto counts = words_of<int>(setting != nullptr ? setting : "");
  return !counts.empty() && counts[0] > 0 ? std::optional(counts[0]) : std::nullopt;
}

// OpenMP's own binding stands where the user asked for it, unless it would put the ranks that share
// a mask on the same cores.
bool should_pin(Share cpus) {
  const char* binding = std::getenv("OMP_PROC_BIND");
  if (binding != nullptr && strcasecmp(binding, "false") == 0) return false;
  return cpus.sharers > 1 || (binding == nullptr && std::getenv("OMP_PLACES") == nullptr);
}

// Open MPI 4's launcher sets the first when it has more ranks than slots. Open MPI 5 tells only
// its own library, so there the second is the user's way to say so.
bool mpi_yields_while_waiting() {
  return std::ranges::any_of(
      std::array{"OMPI_MCA_mpi_oversubscribe", "OMPI_MCA_mpi_yield_when_idle"},
      [](const char* name) {
        const char* setting = std::getenv(name);
        return setting != nullptr && std::string(setting) == "1";
      });
}

// Of the ranks on this node that were shown the same GPUs, each takes one that is near its cores.
int nearest_gpu(const Communicator& node, const std::vector<VisibleGpu>& gpus, const CpuSet& mask) {
  std::string identities;
  std::vector<CpuSet> near;
  near.reserve(gpus.size());
  for (const VisibleGpu& gpu : gpus) {
    identities += gpu.identity + " ";
    near.push_back(cpus_near(gpu.pci_address));
  }
  const Communicator sharers = node.same(identities);
  std::string own;
  for (const int cpu : mask) own += std::format("{} ", cpu);
  const auto masks =
      sharers.gather(own) | std::views::transform(words_of<int>) | std::ranges::to<std::vector>();
  return assign_gpus(masks, near)[sharers.rank()];
}

CpuSet cpus_in_use(const Communicator& node, const std::vector<CpuSet>& thread_cpus) {
  std::string own;
  for (const auto& cpus : thread_cpus) {
    for (const int cpu : cpus) own += std::format("{} ", cpu);
  }
  const auto all = words_of<int>(joined(node.gather(own)));
  const std::set<int> distinct(all.begin(), all.end());
  return {distinct.begin(), distinct.end()};
}

std::vector<RankPlacement> placement_of(const Communicator& all, const CpuSet& mask,
                                        const std::vector<CpuSet>& thread_cpus,
                                        const std::string& gpu) {
  std::vector<std::string> own{host_name(), cpu_list(mask), gpu.empty() ? "-" : gpu};
  for (const auto& cpus : thread_cpus) own.push_back(cpu_list(cpus));
  std::vector<RankPlacement> placement;
  for (const auto& line : all.gather(joined(own))) {
    const auto words = words_of<std::string>(line);
    placement.push_back({words[0],
                         words[1],
                         {words.begin() + 3, words.end()},
                         gpu.empty() ? std::nullopt : std::optional(words[2])});
  }
  return placement;
}

std::map<std::string, std::string> library_versions() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> mpi{};
  int mpi_length = 0;
  MPI_Get_library_version(mpi.data(), &mpi_length);
  const std::string mpi_text = mpi.data();
  auto versions = kokkos_versions();
  versions.merge(vendor_versions());
  versions.merge(runtime_versions());
  versions["mpi"] = mpi_text.substr(0, mpi_text.find('\n'));
  versions["linux"] = kernel_version();
  return versions;
}

// Counts each group once, through its first rank.
template <class T>
T sum_over_groups(const Communicator& all, const Communicator& group, T value) {
  return all.sum(group.rank() == 0 ? value : T{});
}

void describe_gpus(Machine& machine, const GpuInfo& gpu) {
  const auto& [all, same_gpu] = machine.ranks;
  Context& context = machine.context;
  machine.devices = context.gpus = sum_over_groups(all, same_gpu, 1);
  context.ranks_per_gpu = all.max(same_gpu.size());
  context.gpu_model = all.first_message(gpu.model);
  context.mps = all.any(!gpu.mps) ? std::nullopt : std::optional(all.any(gpu.mps.value_or(false)));
  const auto aware = mpi_is_gpu_aware(context.backend, context.versions["mpi"]);
  if (!all.any(!aware)) context.gpu_aware_mpi = !all.any(!aware.value_or(false));
  machine.cache_bytes = sum_over_groups(all, same_gpu, gpu.cache_bytes);
  if (!all.any(!gpu.peak_gbs))
    machine.peak_gbs = sum_over_groups(all, same_gpu, gpu.peak_gbs.value_or(0));
  machine.device_bytes_per_rank = all.min(gpu.free_bytes / same_gpu.size());
  machine.read_gpu_clocks =
      context.backend == "cuda" ? nvidia_monitor(gpu.pci_address) : amd_monitor(gpu.pci_address);
}

void describe_cpus(Machine& machine, const Communicator& node, const CpuSet& used) {
  const auto& all = machine.ranks.all;
  const std::int64_t bytes = cache_bytes_of(used);
  if (!all.any(bytes == 0)) machine.cache_bytes = sum_over_groups(all, node, bytes);
  Backend& backend = *machine.backend;
  if (bytes > 0) backend.set_cache_bytes_per_thread(bytes / backend.threads_on_node());
  machine.devices = machine.context.nodes;
  machine.context.mps = false;
  machine.device_bytes_per_rank = machine.host_bytes_per_rank;
}

// So many times the caches that they serve next to none of it. A GPU's caches are small, and it
// needs more for the launch to be a small part of the time.
void set_aside_sweep_memory(Machine& machine) {
  constexpr double kMostOfMemory = 1.0 / 8;
  const bool on_gpu = backend_is_gpu();
  const int sharers = machine.context.ranks_per_gpu.value_or(1);
  const double wanted_bytes = (on_gpu ? 32.0 : 16.0) *
                              static_cast<double>(assumed_cache_bytes(machine)) /
                              (on_gpu ? machine.devices : machine.ranks.all.size());
  const double bytes =
      std::min(wanted_bytes, kMostOfMemory * sharers * machine.device_bytes_per_rank);
  machine.sweep_bytes = static_cast<std::int64_t>(bytes);
  machine.device_bytes_per_rank -= bytes / sharers;
  if (!on_gpu) machine.host_bytes_per_rank -= bytes;
}

}  // namespace

Machine::Machine(std::optional<int> requested_threads)
    : ranks{Communicator::world(), Communicator::self()} {
  const Communicator& all = ranks.all;
  const Communicator node = all.same_node();
  std::vector<VisibleGpu> gpus;
  all.agree([&] { gpus = visible_gpus(); });

  const CpuSet mask = launcher_cpus();
  BackendSettings settings;
  std::string gpu;
  CpuSet near_gpu;
  if (backend_is_gpu()) {
    settings.gpu = nearest_gpu(node, gpus, mask);
    gpu = gpus[settings.gpu].identity;
    near_gpu = cpus_near(gpus[settings.gpu].pci_address);
    ranks.same_gpu = node.same(gpu);
  }
  const Share share = share_of(node, cpu_list(mask));
  const auto plan = plan_threads(
      cores_of(mask), share, requested_threads ? requested_threads : threads_from_environment());
  if (!backend_is_gpu()) {
    settings.threads = static_cast<int>(plan.size());
    if (should_pin(share)) settings.pin_to = plan;
  }
  backend = start_backend(settings);
  threads_for_set_up = static_cast<int>(plan.size());

  const auto thread_cpus = observed_thread_cpus();
  const CpuSet used = cpus_in_use(node, thread_cpus);
  // A rank that spins in MPI while another needs its CPU makes each message cost a time slice.
  if (node.size() > std::ssize(used) && !mpi_yields_while_waiting()) yield_often();
  const int threads = static_cast<int>(thread_cpus.size());
  backend->set_threads_on_node(node.sum(threads));
  context.machine = all.first_message(host_name());
  context.backend = backend_name();
  context.nodes = sum_over_groups(all, node, 1);
  context.ranks = all.size();
  context.threads_per_rank = all.max(threads);
  context.cpu_model = all.first_message(cpu_model());
  const int sharing_threads = node.same(cpu_list(mask)).sum(threads);
  context.cores_oversubscribed = all.any(backend->threads_on_node() > std::ssize(cores_of(used)) ||
                                         sharing_threads > std::ssize(cores_of(mask)));
  context.versions = library_versions();
  context.environment = relevant_environment();
  context.placement = placement_of(all, mask, thread_cpus, gpu);
  const bool is_far = !near_gpu.empty() && shared_cpus(mask, near_gpu) == 0;
  for (const auto& [rank, cpus] :
       std::views::zip(context.placement, all.gather(is_far ? cpu_list(near_gpu) : ""))) {
    if (!cpus.empty()) rank.far_from_cpus = cpus;
  }

  host_bytes_per_rank = all.min(available_memory_bytes() / node.size());
  if (const auto info = gpu_info()) {
    describe_gpus(*this, *info);
  } else {
    describe_cpus(*this, node, used);
  }
  set_aside_sweep_memory(*this);
}

}  // namespace twoclock
