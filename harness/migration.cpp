#include "harness/migration.hpp"

namespace twoclock {
namespace {

// Schema 1 judged every case by the memory's bandwidth at start-up, which bounds only those that
// are far beyond the cache.
void add_memory_limit(Result& result, const Limits& limits) {
  const std::int64_t held_bytes =
      result.solve ? result.solve->held_bytes : result.bytes.value_or(0);
  const bool is_partly_cached = (result.cache == Cache::warm || result.solve) &&
                                held_bytes < 4 * limits.cache_bytes.value_or(0);
  if (result.status != kOk || is_partly_cached) return;
  const double gbs = result.access == kReadWrite ? limits.read_write_gbs : limits.read_only_gbs;
  result.limit = CaseLimit{.gbs = gbs, .low_gbs = gbs, .kernel = "tuned, at start-up"};
}

// Schema 1 had no gate, so what it called a GPU's device time is the ungated one.
void mark_ungated(Result& result) {
  if (!result.device_time_s) return;
  result.ungated_time_s = result.device_time_s;
  result.device_time_is_upper_bound = result.achieved_is_lower_bound = true;
  for (auto* events : {&result.events, result.solve ? &result.solve->log : &result.events}) {
    for (EventStats& event : *events) event.ungated_time_s = event.device_time_s;
  }
}

// Schema 1 called every halo without copies gpu-aware.
void name_cpu_transport(Result& result) {
  if (result.halo != Transport::gpu_aware) return;
  result.halo = result.through_shared_memory ? Transport::shared_memory : Transport::mpi;
}

}  // namespace

void migrate(Record& record) {
  // Before 0.3 an imported log had no summary, and its rows had only the time of one call.
  for (Result& row : record.results) {
    if (!row.logged) continue;
    if (!record.log) record.log.emplace();
    if (!row.logged->time_s && row.host_time_s)
      row.logged->time_s = row.host_time_s->mean * static_cast<double>(row.count.value_or(1));
  }
  if (record.schema > 1) return;
  for (Result& result : record.results) {
    if (record.limits) add_memory_limit(result, *record.limits);
    if (record.context.gpus > 0 || result.logged) mark_ungated(result);
    if (record.context.backend == "openmp") name_cpu_transport(result);
  }
}

std::optional<std::string> caveat_of(const Record& record) {
  if (record.schema > 1 || record.context.source != kMeasured) return std::nullopt;
  return std::string("In files from twoclock 0.1, host times include its own ") +
         (record.context.gpus > 0 ? "events, device times include launches," : "clock readings,") +
         " and % of limit is of the memory's bandwidth at start-up.";
}

}  // namespace twoclock
