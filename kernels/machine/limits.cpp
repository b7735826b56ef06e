#include "kernels/machine/limits.hpp"

#include <cmath>
#include <ostream>

#include "kernels/machine/probe_vector.hpp"
#include "kernels/runtime/device_array.hpp"

namespace twoclock {
namespace {

constexpr double kLatencyCapS = 0.01;
constexpr double kBandwidthCapS = 0.1;

class Probes {
 public:
  explicit Probes(Machine& machine) : machine_(machine) {}

  TwoClocks clocks(const Stopwatch::Call& call, double cap_s = kLatencyCapS) const {
    Sampler sampler(*machine_.backend, machine_.ranks, call);
    sampler.warm_up(cap_s / 4);
    return sampler.two_clocks(cap_s);
  }

  double pipelined_s(const Stopwatch::Call& call) const {
    return pipelined(call, kLatencyCapS).median;
  }

  // A limit is the best that the machine did, as in STREAM.

  double gbs(double bytes_per_rank, const Stopwatch::Call& call) const {
    return 1e-9 * bytes_per_rank * machine_.ranks.all.size() / pipelined(call, kBandwidthCapS).min;
  }

 private:
  TimeStats pipelined(const Stopwatch::Call& call, double cap_s) const {
    Sampler sampler(*machine_.backend, machine_.ranks, call);
    return sampler.pipelined(sampler.warm_up(cap_s / 4).call_s, cap_s);
  }

  Machine& machine_;
};

void measure_memory(Machine& machine, Limits& limits) {
  // A GPU needs this much for the launch and the fence to be under a percent of the time.
  const double least_bytes =
      (backend_is_gpu() ? 2e9 : 2e8) * machine.devices / machine.ranks.all.size();
  const double bytes = std::min(std::max(least_bytes, 2 * beyond_cache_bytes(machine)),
                                machine.device_bytes_per_rank / 4);
  std::optional<ProbeVector> x;
  std::optional<ProbeVector> y;
  machine.ranks.all.agree([&] {
    x.emplace(machine, bytes);
    y.emplace(machine, bytes);
  });
  const Probes probes(machine);
  auto& algebra = *x->algebra;
  limits.read_only_gbs = std::max(
      probes.gbs(bytes, [&](Stopwatch& watch) { algebra.norm(*x->vector, watch); }),
      probes.gbs(2 * bytes, [&](Stopwatch& watch) { algebra.dot(*x->vector, *y->vector, watch); }));
  limits.read_write_gbs = probes.gbs(
      3 * bytes, [&](Stopwatch& watch) { algebra.axpy(*y->vector, 0.5, *x->vector, watch); });
}

void measure_latencies(Machine& machine, Limits& limits) {
  const Probes probes(machine);
  const auto launch = [](Stopwatch& watch) {
    watch.enter(Phase::kernel);
    launch_empty_kernel();
  };
  limits.launch_s = probes.pipelined_s(launch);
  limits.launch_and_fence_s = probes.pipelined_s([&](Stopwatch& watch) {
    launch(watch);
    watch.fence();
  });
  limits.fence_s = probes.pipelined_s([](Stopwatch& watch) { watch.fence(); });
  limits.empty_kernel_device_s = probes.clocks(launch).device.median;
  limits.empty_event_pair_s =
      probes.clocks([](Stopwatch& watch) { watch.enter(Phase::kernel); }).device.median;
  // MatMult with a halo reads the clocks most often.
  limits.harness_overhead_s =
      probes
          .clocks([](Stopwatch& watch) {
            for (const Phase phase : {Phase::mpi_post, Phase::pack, Phase::mpi_post, Phase::kernel,
                                      Phase::mpi_wait, Phase::off_diagonal}) {
              watch.enter(phase);
            }
          })
          .host.median;
  limits.allreduce_s =
      probes.pipelined_s([&](Stopwatch& /*watch*/) { machine.ranks.all.sum(1.0); });
}

void measure_copies(Machine& machine, Limits& limits) {
  constexpr std::int64_t kBytes = 32 << 20;
  Backend& backend = *machine.backend;
  std::optional<DeviceArray<char>> device;
  std::optional<PinnedArray<char>> host;
  machine.ranks.all.agree([&] {
    device.emplace(backend, "copy probe", kBytes);
    host.emplace(backend, "copy probe", kBytes);
  });
  const Probes probes(machine);
  const auto measure = [&](char* to, const char* from, double& latency_s, double& gbs) {
    latency_s = probes.pipelined_s([&](Stopwatch& watch) {
      backend.copy(to, from, sizeof(double));
      watch.fence();
    });
    gbs = probes.gbs(kBytes, [&](Stopwatch& /*watch*/) { backend.copy(to, from, kBytes); });
  };
  measure(device->out().address, host->host(), limits.host_to_device_latency_s,
          limits.host_to_device_gbs);
  measure(host->host(), device->in().address, limits.device_to_host_latency_s,
          limits.device_to_host_gbs);
}

}  // namespace

Limits measure_limits(Machine& machine) {
  Limits limits;
  limits.peak_gbs = machine.peak_gbs;
  limits.cache_bytes = machine.cache_bytes;
  measure_memory(machine, limits);
  measure_latencies(machine, limits);
  measure_copies(machine, limits);
  return limits;
}

bool check_clocks(Machine& machine, std::ostream& report) {
  // Launch and fence latencies are a few microseconds; 3% allows for the clocks' calibration.
  const auto agrees = [](double measured_s, double known_s) {
    return measured_s > 0.97 * known_s && measured_s < 1.03 * known_s + 50e-6;
  };
  const Probes probes(machine);
  bool all_agree = true;
  for (const double known_s : {100e-6, 1e-3, 10e-3}) {
    const auto spin = [=](Stopwatch& watch) {
      watch.enter(Phase::kernel);
      launch_spin_kernel(known_s);
    };
    const TwoClocks clocks = probes.clocks(spin, kBandwidthCapS);
    const double pipelined_s = probes.pipelined_s(spin);
    const bool right = agrees(clocks.device.median, known_s) &&
                       agrees(clocks.host.median, known_s) && agrees(pipelined_s, known_s) &&
                       !clocks.contradictory;
    report << "a kernel of " << 1e6 * known_s << " us: device " << 1e6 * clocks.device.median
           << ", host " << 1e6 * clocks.host.median << ", pipelined " << 1e6 * pipelined_s
           << (right ? ": ok\n" : ": WRONG\n");
    all_agree = all_agree && right;
  }
  return all_agree;
}

}  // namespace twoclock
