#pragma once

// One launch's results. docs/json.md and results/schema.json describe each field.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/case_key.hpp"

namespace twoclock {

inline constexpr int kSchemaVersion = 2;

// Each rank's mean time, compared.
struct RankSpread {
  double min = 0;
  double mean = 0;
  double max = 0;
  int slowest = 0;
};

// With no samples it comes from a log or a paper. Only the mean is known then, and stands in for
// the median.
struct TimeStats {
  double median = 0;
  double mean = 0;
  double min = 0;
  double p95 = 0;
  double max = 0;
  double median_low = 0;
  double median_high = 0;
  // The last third of the samples against the first, by their medians.
  std::optional<double> drift;
  std::int64_t samples = 0;
  std::string stopped_by;
  RankSpread ranks;
};

inline constexpr const char* kStoppedByPrecision = "precision";
inline constexpr const char* kStoppedByTimeCap = "time-cap";

struct SharedGpuTimes {
  double longest_rank_s = 0;
  double summed_ranks_s = 0;
};

// What kernels that only move a case's bytes achieved, in readings between the case's samples.
struct CaseLimit {
  // The upper and the lower quartile of the readings. The first is the limit.
  double gbs = 0;
  double low_gbs = 0;
  std::string kernel;
};

struct GpuClocks {
  int core_mhz = 0;
  int memory_mhz = 0;
  std::vector<std::string> throttled_by;
};

// Per call, summed over ranks.
struct Traffic {
  std::int64_t messages = 0;
  std::int64_t message_bytes = 0;
  std::int64_t device_to_host_copies = 0;
  std::int64_t device_to_host_bytes = 0;
  std::int64_t host_to_device_copies = 0;
  std::int64_t host_to_device_bytes = 0;
  std::optional<double> mean_message_bytes;
};

struct RowLengths {
  std::int64_t min = 0;
  std::int64_t median = 0;
  std::int64_t p95 = 0;
  std::int64_t max = 0;
  double mean = 0;
};

// How a matrix lies on the ranks.
struct Distribution {
  // The most nonzeros on a rank, over the mean.
  double imbalance = 1;
  RankSpread rows;
  RankSpread nonzeros;
  RankSpread neighbours;
  RankSpread ghosts;
  RowLengths row_lengths;
};

// What is known of a problem apart from its key.
struct ProblemFacts {
  std::optional<double> load_time_s;
  // The name of one GPU's or rank's part, if the size was given that way.
  std::optional<std::string> part = std::nullopt;
  std::optional<Distribution> distribution = std::nullopt;
};

struct Finding {
  std::string id;
  std::string text;
  // Per call, or in a log over the run. Nothing if the finding puts the figures themselves in
  // doubt.
  std::optional<double> at_stake_s = std::nullopt;
  // The row of a log that it is about.
  std::optional<std::string> event = std::nullopt;
  std::optional<std::string> stage = std::nullopt;

  bool operator==(const Finding&) const = default;
};

inline constexpr const char* kOk = "ok";
inline constexpr const char* kSkipped = "skipped";
inline constexpr const char* kFailed = "failed";

inline constexpr const char* kReadOnly = "read-only";
inline constexpr const char* kReadWrite = "read-write";

using PhaseTimes = std::map<std::string, std::optional<double>>;

// An operation inside a call, from the instrumented pass: totals per call, inner events included.
struct EventStats {
  std::string name;
  std::optional<int> level;
  // The enclosing event's place in the list.
  std::optional<int> parent;
  std::int64_t count = 0;
  RankSpread host_time_s;
  std::optional<RankSpread> device_time_s;
  std::optional<RankSpread> ungated_time_s;
  std::int64_t flops = 0;
  RankSpread rank_flops;
  std::int64_t bytes = 0;
  std::int64_t touched_bytes = 0;
  std::int64_t written_bytes = 0;
  std::int64_t updated_bytes = 0;
  std::int64_t reductions = 0;
  Traffic traffic;
};

// The allreduces that one event makes after one other. Times are per allreduce.
struct ReductionSite {
  std::string event;
  std::optional<std::string> after;
  std::int64_t count = 0;
  double wait_s = 0;
  double transfer_s = 0;
  std::optional<int> late_rank;
  std::optional<double> late_rank_share;
};

struct GridLevel {
  std::int64_t rows = 0;
  int ranks = 0;
  // In one solve of KSP. The events of our own multigrid carry their level instead.
  std::optional<double> host_time_s = std::nullopt;
  std::optional<double> device_time_s = std::nullopt;
};

// What a solver needs for the true residual by which all are ranked, wherever it stops by itself.
struct SolveGoal {
  double true_residual = 0;
  // Nothing if it never gets there.
  std::optional<int> iterations;
  std::optional<double> time_s;
  // The -ksp_rtol that takes it there.
  std::optional<double> ksp_rtol;
};

// A solver that stops this many times above the goal is said to stop early.
inline constexpr double kStopsEarlyFrom = 10;

struct SolveInfo {
  std::optional<double> rtol;
  double time_per_iteration_s = 0;
  std::optional<TimeStats> instrumented_time_s;
  std::optional<double> instrumenting_cost;
  bool own_solver = false;
  int restarts = 0;
  std::optional<double> error_norm;
  // |b - A x| / |b|, in plain loops.
  std::optional<double> true_residual;
  std::int64_t held_bytes = 0;
  std::vector<GridLevel> levels;
  // The events merged by name. Other operations have no two of one name.
  std::vector<EventStats> log;
  std::optional<std::string> coarse_placement;
  std::vector<double> residuals;
  // These are of KSP alone.
  std::optional<SolveGoal> goal;
  std::optional<double> setup_time_s;
  std::optional<double> solve_time_s;
  std::optional<std::int64_t> memory_bytes;
  std::optional<std::string> converged_reason;
  bool stops_early = false;
};

// Of narrower types, over the same case with the widest that were measured.
struct Gain {
  std::string over;
  double measured = 0;
  double predicted = 0;

  bool operator==(const Gain&) const = default;
};

// Of an own layout, over the fastest library that ran the same case in the launch.
struct Payback {
  std::string over;
  double speedup = 0;
  // Those that save the layout's set-up time; null if the library is as fast.
  std::optional<std::int64_t> calls;

  bool operator==(const Payback&) const = default;
};

// What else a row of a PETSc log says.
struct LoggedRow {
  // Of all its calls, on the slowest rank.
  std::optional<double> time_s;
  // Zero if some rank spent no time in it.
  std::optional<double> time_ratio;
  // The ranks' mean, as a share of the run. PETSc gives this even where it gives no time.
  std::optional<double> time_percent;
  std::optional<double> stage_flop_percent;
  double flop_ratio = 0;
  double flops_on_busiest_rank = 0;
  std::optional<double> stage_time_percent;
  double reductions = 0;
  double messages = 0;
  double mean_message_bytes = 0;
  std::optional<double> gpu_mflops;
  std::optional<double> gpu_flop_percent;
  double copies_to_gpu = 0;
  double megabytes_to_gpu = 0;
  double copies_from_gpu = 0;
  double megabytes_from_gpu = 0;
  // The most that the hardware allows, if the logged GPU rate is above it.
  std::optional<double> possible_gpu_mflops;
  bool in_doubt = false;
};

// What running a case showed, or what a log says of it.
struct Measurement {
  std::string status = kOk;
  std::optional<std::string> reason;
  ProblemFacts problem_facts;
  std::optional<int> iterations;
  std::optional<std::int64_t> count;
  std::optional<LoggedRow> logged;

  std::vector<std::string> kernels;
  std::optional<std::string> layout;
  std::optional<double> layout_time_s;
  // The one that PETSc was given, if above 1.
  std::optional<int> block_size;
  bool through_shared_memory = false;
  std::optional<std::int64_t> flops;
  std::optional<std::int64_t> bytes;
  std::optional<std::int64_t> moved_bytes;
  std::optional<std::string> access;

  std::optional<TimeStats> host_time_s;
  std::optional<TimeStats> device_time_s;
  std::optional<TimeStats> ungated_time_s;
  std::optional<TimeStats> pipelined_time_s;
  std::optional<SharedGpuTimes> shared_gpu;
  std::optional<CaseLimit> limit;
  std::optional<GpuClocks> gpu_clocks;
  bool device_time_is_upper_bound = false;

  std::optional<PhaseTimes> phases_s;
  std::optional<Traffic> traffic;
  std::vector<EventStats> events;
  std::vector<ReductionSite> reductions;
  std::optional<SolveInfo> solve;
  std::optional<double> setup_time_s;
  std::optional<double> first_call_time_s;
  std::optional<double> checksum;
  // Of a reduction, against the exact sum.
  std::optional<double> relative_error;
  std::map<std::string, std::string> null_reasons;
};

// What follows from a case's own measurement.
struct Rates {
  bool achieved_is_lower_bound = false;
  std::optional<double> effective_gflops;
  std::optional<double> achieved_gflops;
  std::optional<double> pipelined_gflops;
  std::optional<double> limit_gflops;
  std::optional<double> achieved_gbs;
  std::optional<double> achieved_bandwidth_share;
  std::optional<double> effective_bandwidth_share;
  std::optional<bool> fits_in_cache;
};

// What follows from setting it beside the launch's other cases, and so can change as they come.
struct Conclusions {
  std::optional<Gain> gain;
  std::optional<Payback> payback;
  std::vector<Finding> findings;

  bool operator==(const Conclusions&) const = default;
};

// A file holds the four parts as one flat object.
struct Result : CaseKey, Measurement, Rates, Conclusions {
  const CaseKey& key() const { return *this; }

  // A solve's settings are stored with its measurement.
  void complete_key();
};

// Bandwidths and cache sizes are totals over all the hardware that the run uses.
struct Limits {
  double read_only_gbs = 0;
  double read_write_gbs = 0;
  std::optional<double> peak_gbs;
  std::optional<std::int64_t> cache_bytes;
  double launch_s = 0;
  double launch_and_fence_s = 0;
  double fence_s = 0;
  double empty_kernel_device_s = 0;
  double empty_event_pair_s = 0;
  double harness_overhead_s = 0;
  double host_to_device_latency_s = 0;
  double device_to_host_latency_s = 0;
  double host_to_device_gbs = 0;
  double device_to_host_gbs = 0;
  double allreduce_s = 0;
};

struct RankPlacement {
  std::string host;
  std::string launcher_cpus;
  std::vector<std::string> thread_cpus;
  std::optional<std::string> gpu;
  // The CPUs that share a PCI root with its GPU, if the rank runs on none of them.
  std::optional<std::string> far_from_cpus = std::nullopt;
};

inline constexpr const char* kMeasured = "measured";

// A count of nodes, ranks or threads that a log does not give is zero here, and null in the file.
struct Context {
  std::string machine;
  std::string backend;
  int nodes = 0;
  int gpus = 0;
  int ranks = 0;
  int threads_per_rank = 0;
  std::optional<int> ranks_per_gpu;
  std::optional<bool> mps;
  std::string source = kMeasured;
  std::optional<std::string> citation;
  std::string started;
  std::optional<int> suite;
  std::string cpu_model;
  std::optional<std::string> gpu_model;
  bool cores_oversubscribed = false;
  std::optional<bool> gpu_aware_mpi;
  std::vector<std::string> command;
  std::map<std::string, std::string> versions;
  std::map<std::string, std::string> build;
  std::map<std::string, std::string> environment;
  std::vector<RankPlacement> placement;
  std::vector<std::string> unread_rows;
};

// A stage, or one place in the tree of events. The time is the ranks' mean.
struct LogPart {
  std::string name;
  double time_s = 0;
  // The enclosing part's place in the list.
  std::optional<int> parent = std::nullopt;
};

// What a PETSc log says apart from its rows. An excerpt may say none of it.
struct LogSummary {
  std::optional<double> time_s;
  std::optional<double> flops;
  std::vector<LogPart> stages;
  // Only the XML and flame-graph forms say which event lies inside which.
  std::vector<LogPart> tree;
  std::vector<std::string> options;
  bool is_complex = false;
  bool times_gpu_events = false;
  bool stages_halos = false;
  bool synchronizes = false;
};

struct Record {
  int schema = kSchemaVersion;
  bool complete = true;
  Context context;
  std::optional<Limits> limits;
  std::optional<LogSummary> log;
  std::vector<Finding> findings;
  std::vector<Result> results;
};

}  // namespace twoclock
