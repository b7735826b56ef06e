#include "harness/record_json.hpp"

#include <format>
#include <functional>
#include <nlohmann/json.hpp>
#include <utility>

#include "harness/migration.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

// Sorted keys would bury `op` and `status` among the times.
using Out = nlohmann::ordered_json;
using In = nlohmann::json;

template <class T>
void put(Out& json, const char* key, const T& value) {
  json[key] = value;
}
template <class T>
void put(Out& json, const char* key, const std::optional<T>& value) {
  json[key] = value ? Out(*value) : Out(nullptr);
}
void put(Out& json, const char* key, const std::optional<PhaseTimes>& phases) {
  json[key] = nullptr;
  for (const auto& [name, time] : phases.value_or(PhaseTimes{})) put(json[key], name.c_str(), time);
}

template <class T>
void read(const In& json, T& value) {
  if (!json.is_null()) json.get_to(value);
}
template <class T>
void read(const In& json, std::optional<T>& value) {
  if (!json.is_null()) json.get_to(value.emplace());
}
void read(const In& json, std::optional<PhaseTimes>& phases) {
  if (json.is_null()) return;
  phases.emplace();
  for (const auto& [name, time] : json.get_ref<const In::object_t&>()) read(time, (*phases)[name]);
}

// A field that is missing or null keeps its default.
template <class T>
void take(const In& json, std::string_view key, T& value) {
  const auto& fields = json.get_ref<const In::object_t&>();
  if (const auto field = fields.find(key); field != fields.end()) read(field->second, value);
}

template <class T>
void after_writing(Out& /*json*/, const T& /*value*/) {}
template <class T>
void after_reading(const In& /*json*/, T& /*value*/) {}

void after_writing(Out& json, const TimeStats& time) {
  if (time.samples > 0) return;
  for (const auto& field : json.items()) {
    if (field.key() != "mean") field.value() = nullptr;
  }
}
void after_reading(const In& json, TimeStats& time) {
  time.mean = json.at("mean").get<double>();
  if (json.value("median", In()).is_null()) time.median = time.mean;
  if (!(time.mean > 0 && time.median > 0)) throw InputError("a time is not positive");
}

// Events are half of a file, and most neither send nor copy.
void after_writing(Out& json, const EventStats& event) {
  const Traffic& traffic = event.traffic;
  if (traffic.messages + traffic.device_to_host_copies + traffic.host_to_device_copies == 0)
    json["traffic"] = nullptr;
}

void after_writing(Out& json, const Context& /*context*/) {
  for (const char* key : {"nodes", "ranks", "threads_per_rank"}) {
    if (json[key] == 0) json[key] = nullptr;
  }
}

// The reports rely on these.
void require_parents_first(const auto& events) {
  for (std::size_t index = 0; index < events.size(); ++index) {
    const auto parent = events[index].parent;
    if (parent && static_cast<std::size_t>(*parent) >= index)
      throw InputError("an event comes before its parent");
  }
}
void after_reading(const In& /*json*/, LogSummary& log) { require_parents_first(log.tree); }
void after_reading(const In& json, Measurement& result) {
  for (const char* key : {"op", "status"}) static_cast<void>(json.at(key));
  require_parents_first(result.events);
  if (result.status == kOk && !result.logged && !result.host_time_s && !result.device_time_s) {
    throw InputError("a case that is ok has no time");
  }
  if (result.solve && (result.solve->residuals.empty() || !result.pipelined_time_s)) {
    throw InputError("a solve lacks its residuals or its time");
  }
}

bool has_a_results_fields(const In& json) {
  return json.contains("schema") && json.contains("context") && json.contains("results") &&
         json["schema"].is_number_unsigned() && json["schema"] > 0;
}

// File names and environment variables need not be UTF-8.
std::string line(const Out& json) {
  return json.dump(-1, ' ', false, In::error_handler_t::replace);
}

template <class Items, class LineOf>
void append_list(std::string& out, const Items& items, const LineOf& line_of) {
  out += '[';
  const char* separator = "\n  ";
  for (const auto& item : items)
    out.append(std::exchange(separator, ",\n  ")).append(line_of(item));
  out += items.empty() ? "]" : "\n ]";
}

}  // namespace

template <Setting T>
static void to_json(Out& json, T setting) {
  json = name_of(setting);
}
template <Setting T>
static void from_json(const In& json, T& setting) {
  const auto named = setting_named<T>(json.get<std::string>());
  if (!named) throw InputError("not a twoclock result: no setting is named " + json.dump());
  setting = *named;
}

#define TWOCLOCK_PUT(field) put(json, #field, value.field);
#define TWOCLOCK_TAKE(field) take(json, #field, value.field);
#define TWOCLOCK_JSON_FIELDS(Type, ...)                                   \
  static void to_json(Out& json, const Type& value) {                     \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(TWOCLOCK_PUT, __VA_ARGS__))  \
    after_writing(json, value);                                           \
  }                                                                       \
  static void from_json(const In& json, Type& value) {                    \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(TWOCLOCK_TAKE, __VA_ARGS__)) \
    after_reading(json, value);                                           \
  }

TWOCLOCK_JSON_FIELDS(RankSpread, min, mean, max, slowest)
TWOCLOCK_JSON_FIELDS(TimeStats, median, mean, min, p95, max, median_low, median_high, drift,
                     samples, stopped_by, ranks)
TWOCLOCK_JSON_FIELDS(LoggedRow, time_s, time_ratio, time_percent, stage_flop_percent, flop_ratio,
                     flops_on_busiest_rank, stage_time_percent, reductions, messages,
                     mean_message_bytes, gpu_mflops, gpu_flop_percent, copies_to_gpu,
                     megabytes_to_gpu, copies_from_gpu, megabytes_from_gpu, possible_gpu_mflops,
                     in_doubt)
TWOCLOCK_JSON_FIELDS(SharedGpuTimes, longest_rank_s, summed_ranks_s)
TWOCLOCK_JSON_FIELDS(CaseLimit, gbs, low_gbs, kernel)
TWOCLOCK_JSON_FIELDS(GpuClocks, core_mhz, memory_mhz, throttled_by)
TWOCLOCK_JSON_FIELDS(Traffic, messages, message_bytes, mean_message_bytes, device_to_host_copies,
                     device_to_host_bytes, host_to_device_copies, host_to_device_bytes)
TWOCLOCK_JSON_FIELDS(RowLengths, min, median, p95, max, mean)
TWOCLOCK_JSON_FIELDS(Distribution, imbalance, rows, nonzeros, neighbours, ghosts, row_lengths)
TWOCLOCK_JSON_FIELDS(ProblemKey, name, rows, columns, nonzeros, content)
TWOCLOCK_JSON_FIELDS(ProblemFacts, load_time_s, part, distribution)
TWOCLOCK_JSON_FIELDS(Finding, id, text, at_stake_s, event, stage)
TWOCLOCK_JSON_FIELDS(EventStats, name, level, parent, count, host_time_s, device_time_s,
                     ungated_time_s, flops, rank_flops, bytes, touched_bytes, written_bytes,
                     updated_bytes, reductions, traffic)
TWOCLOCK_JSON_FIELDS(ReductionSite, event, after, count, wait_s, transfer_s, late_rank,
                     late_rank_share)
TWOCLOCK_JSON_FIELDS(GridLevel, rows, ranks, host_time_s, device_time_s)
TWOCLOCK_JSON_FIELDS(SolveGoal, true_residual, iterations, time_s, ksp_rtol)
TWOCLOCK_JSON_FIELDS(SolveInfo, rtol, time_per_iteration_s, instrumented_time_s, instrumenting_cost,
                     own_solver, restarts, error_norm, true_residual, goal, setup_time_s,
                     solve_time_s, memory_bytes, converged_reason, stops_early, held_bytes, levels,
                     coarse_placement, residuals, log)
TWOCLOCK_JSON_FIELDS(Gain, over, measured, predicted)
TWOCLOCK_JSON_FIELDS(Payback, over, speedup, calls)
TWOCLOCK_JSON_FIELDS(CaseKey, op, impl, precision, index_bits, halo, cache, partition, problem,
                     vectors, launch, solver, solver_inputs, mat_type, petsc_options, stage)
TWOCLOCK_JSON_FIELDS(Measurement, status, reason, iterations, count, logged, kernels, layout,
                     layout_time_s, block_size, through_shared_memory, flops, bytes, moved_bytes,
                     access, host_time_s, device_time_s, ungated_time_s, pipelined_time_s,
                     shared_gpu, limit, gpu_clocks, device_time_is_upper_bound, phases_s, traffic,
                     events, reductions, solve, setup_time_s, first_call_time_s, checksum,
                     relative_error, null_reasons)
TWOCLOCK_JSON_FIELDS(Rates, achieved_is_lower_bound, effective_gflops, achieved_gflops,
                     pipelined_gflops, limit_gflops, achieved_gbs, achieved_bandwidth_share,
                     effective_bandwidth_share, fits_in_cache)
TWOCLOCK_JSON_FIELDS(Conclusions, gain, payback, findings)
TWOCLOCK_JSON_FIELDS(Limits, read_only_gbs, read_write_gbs, peak_gbs, cache_bytes, launch_s,
                     launch_and_fence_s, fence_s, empty_kernel_device_s, empty_event_pair_s,
                     harness_overhead_s, host_to_device_latency_s, device_to_host_latency_s,
                     host_to_device_gbs, device_to_host_gbs, allreduce_s)
TWOCLOCK_JSON_FIELDS(RankPlacement, host, launcher_cpus, thread_cpus, gpu, far_from_cpus)
TWOCLOCK_JSON_FIELDS(Context, machine, backend, nodes, gpus, ranks, threads_per_rank, ranks_per_gpu,
                     mps, source, citation, started, suite, cpu_model, gpu_model,
                     cores_oversubscribed, gpu_aware_mpi, command, versions, build, environment,
                     placement, unread_rows)
TWOCLOCK_JSON_FIELDS(LogPart, name, time_s, parent)
TWOCLOCK_JSON_FIELDS(LogSummary, time_s, flops, stages, tree, options, is_complex, times_gpu_events,
                     stages_halos, synchronizes)
TWOCLOCK_JSON_FIELDS(Record, schema, complete, context, limits, log, findings)

static void to_json(Out& json, const Result& result) {
  to_json(json, result.key());
  to_json(json["problem"], result.problem_facts);
  to_json(json, static_cast<const Measurement&>(result));
  to_json(json, static_cast<const Rates&>(result));
  to_json(json, static_cast<const Conclusions&>(result));
}

static void from_json(const In& json, Result& result) {
  from_json(json, static_cast<CaseKey&>(result));
  from_json(json.at("problem"), result.problem_facts);
  from_json(json, static_cast<Measurement&>(result));
  from_json(json, static_cast<Rates&>(result));
  from_json(json, static_cast<Conclusions&>(result));
  result.complete_key();
}

// One line a result keeps a file small, and easy to search and to compare.
std::string RecordWriter::json(const Record& record) {
  results_.resize(record.results.size());
  for (std::size_t index = 0; index < results_.size(); ++index) {
    const Result& result = record.results[index];
    Line& known = results_[index];
    if (known.json.empty() || known.conclusions != static_cast<const Conclusions&>(result))
      known = {result, line(result)};
  }
  const Out head = record;
  std::string out;
  for (const auto& field : head.items()) {
    out += std::format("{}\"{}\": ", out.empty() ? "{" : ",\n ", field.key());
    if (field.value().is_array()) {
      append_list(out, field.value(), line);
    } else {
      out += line(field.value());
    }
  }
  out += ",\n \"results\": ";
  append_list(out, results_, std::mem_fn(&Line::json));
  out += "\n}\n";
  return out;
}

bool is_result_file(std::istream& in) {
  return has_a_results_fields(In::parse(in, nullptr, /*allow_exceptions=*/false));
}

Record record_from_json(const std::string& content) {
  try {
    const In json = In::parse(content);
    if (!has_a_results_fields(json)) throw InputError("not a twoclock result");
    if (json["schema"] > kSchemaVersion) {
      throw InputError(
          std::format("its schema is {} and this twoclock reads up to {}: use a newer one",
                      json["schema"].dump(), kSchemaVersion));
    }
    auto record = json.get<Record>();
    take(json, "results", record.results);
    migrate(record);
    return record;
  } catch (const In::parse_error& error) {
    throw InputError(std::format("not valid JSON, at byte {}", error.byte));
  } catch (const In::exception& error) {
    throw InputError(std::format("not a twoclock result: {}", error.what()));
  }
}

}  // namespace twoclock
