// What the GPU columns of a PETSc log show.

#include "analysis/findings/log_observer.hpp"

namespace twoclock {
namespace {

double calls_of(const Result& row) { return static_cast<double>(row.count.value_or(1)); }

bool is_halo(const Result& row) {
  return role_of(row.op) == Role::halo_start || role_of(row.op) == Role::halo_end;
}

// MatResidual is a MatMult and a VecAYPX.
bool is_gpu_kernel(const Result& row) {
  const Role role = role_of(row.op);
  return (role == Role::kernel || role == Role::reduction) && row.op != "MatResidual" &&
         row.logged->gpu_flop_percent == 100;
}

// Data that moves once, at the start or the end, is no fault.
bool copies_often(const Result& row, double share_of_calls = 0.25) {
  constexpr double kFewest = 10;
  const double copies = std::max(row.logged->copies_to_gpu, row.logged->copies_from_gpu);
  return copies >= kFewest && copies >= share_of_calls * calls_of(row);
}

double megabytes_of(const Result* row) {
  return row->logged->megabytes_to_gpu + row->logged->megabytes_from_gpu;
}

std::string copies_of(const Results& rows) {
  LoggedRow sum;
  for (const Result* row : rows) {
    for (const auto column : {&LoggedRow::copies_to_gpu, &LoggedRow::megabytes_to_gpu,
                              &LoggedRow::copies_from_gpu, &LoggedRow::megabytes_from_gpu})
      sum.*column += *row->logged.*column;
  }
  return std::format("{:.0f} copies to the GPU ({} MB) and {:.0f} back ({} MB) on each rank",
                     sum.copies_to_gpu, figure(sum.megabytes_to_gpu), sum.copies_from_gpu,
                     figure(sum.megabytes_from_gpu));
}

const char* advice_on_host_event(const Result& row) {
  if (row.op == "MatSOR")
    return "SOR has no GPU version: try -pc_type jacobi, or as a smoother -mg_levels_pc_type "
           "jacobi.";
  if (row.op == "MatSolve" || row.op == "PCApply" || row.op == "PCApplyOnBlocks")
    return "Choose a preconditioner that runs there, such as -pc_type gamg -mg_levels_pc_type "
           "jacobi.";
  switch (role_of(row.op)) {
    case Role::setup:
    case Role::setup_step:
      return "Repeat it less often, with -ksp_reuse_preconditioner or -pc_gamg_reuse_interpolation "
             "true.";
    case Role::kernel:
    case Role::reduction:
      return "Give its objects GPU types, such as -mat_type aijkokkos -vec_type kokkos (with a DM, "
             "-dm_mat_type and -dm_vec_type).";
    default:
      return "Move it to the GPU with VecGetArrayAndMemType and MatSetValuesCOO, or run more ranks "
             "for each GPU.";
  }
}

class GpuObserver : LogObserver {
 public:
  explicit GpuObserver(const Profile& profile) : LogObserver(profile) {}

  std::vector<Observation> observe() {
    impossible_rates();
    // A log may hold a stage on the CPU to compare with.
    for (const Results& rows : grouped(trusted(profile_.rows()), &Result::stage)) {
      if (std::ranges::none_of(rows, [](const Result* row) {
            return row->logged->gpu_flop_percent > 0 || megabytes_of(row) > 0;
          }))
        continue;
      const Result* on_host = host_event(rows);
      if (on_host == nullptr) host_flops(rows);
      const double halo_megabytes = copied_halos(rows);
      other_copies(rows, on_host, halo_megabytes);
      if (!small_kernels(rows)) two_rates(rows);
    }
    timing_cost();
    return std::move(seen_);
  }

 private:
  static Results those(Results rows, const auto& is_chosen) {
    std::erase_if(rows, [&](const Result* row) { return !is_chosen(*row); });
    return rows;
  }

  void impossible_rates() {
    const Results rows = those(profile_.rows(), [](const Result& row) {
      return row.logged->possible_gpu_mflops.has_value();
    });
    const Context& context = profile_.record().context;
    const std::string model = context.gpu_model.value_or("GPU");
    const std::string hardware = context.gpus > 0 ? std::format("{} x {}", context.gpus, model)
                                                  : std::format("even one {} for each rank", model);
    const char* advice =
        " Most likely the clock stopped before the kernel did, which puts the inner rows in doubt "
        "too; the host times of these rows stand. Measure with twoclock, or with PETSc 3.16 or "
        "later "
        "and -log_view_gpu_time.";
    std::vector<std::string> rates;
    for (const Result* row : rows) {
      note("impossible-rate", kInvalidates, row,
           "The GPU rate of {}, {} Mflop/s, is impossible: {} can move the bytes for about {}.{}",
           name(*row), rates.emplace_back(figure(row->logged->gpu_mflops.value_or(0))), hardware,
           figure(*row->logged->possible_gpu_mflops), advice);
    }
    if (rows.size() < 2) return;
    note("impossible-rate", kInvalidates, nullptr,
         "All {} of these GPU rates are impossible: {} Mflop/s. For {}, {} can move the bytes for "
         "about {}.{}",
         rows.size(), listed(rates), rows.front()->op, hardware,
         figure(*rows.front()->logged->possible_gpu_mflops), advice);
    seen_.back().finding.event = rows.front()->op;
  }

  // Without flops an event may well run kernels of the program's own, unless it is PETSc's set-up.
  const Result* host_event(const Results& rows) {
    const Result* row = innermost(those(rows, [&](const Result& one) {
      const Role role = role_of(one.op);
      const bool works = one.logged->flops_on_busiest_rank > 0 && !is_halo(one);
      const bool is_known =
          role == Role::setup_step && (one.op.contains("Factor") || one.op == "MatGetOrdering");
      const bool takes_the_data = one.op == "PCApply" && copies_often(one, 0.9);
      return (works || is_known || takes_the_data) && one.logged->gpu_flop_percent < 50 &&
             matters(profile_.most_s(one));
    }));
    if (row == nullptr) return nullptr;
    // What goes to the host comes back in whichever event needs it next.
    const Result* solve = profile_.beside(*row, "KSPSolve");
    const bool returns = solve != nullptr && copies_often(*row, 0.9) &&
                         solve->logged->copies_to_gpu >= 0.9 * calls_of(*row);
    note("host-event", profile_.most_s(*row), row,
         "{} runs on the host in a GPU run, and takes {}{}. {}", name(*row), amount(*row),
         returns              ? ", with a copy each way for each call"
         : copies_often(*row) ? ", with " + copies_of({row})
                              : "",
         advice_on_host_event(*row));
    return row;
  }

  void host_flops(const Results& rows) {
    const Result* row = innermost(those(rows, [&](const Result& one) {
      return one.logged->gpu_flop_percent > 0 && one.logged->gpu_flop_percent <= 95 &&
             matters(profile_.most_s(one));
    }));
    if (row == nullptr) return;
    double outside_s = profile_.most_s(*row);
    for (const StageProfile& stage : profile_.stages()) {
      for_each_node(stage.events, [&](const EventNode& node, int /*depth*/) {
        if (node.row == row && node.time_s) outside_s = node.own_s();
      });
    }
    const double on_host = 1 - *row->logged->gpu_flop_percent / 100;
    note("host-flops", outside_s, row,
         "{} of the flops of {}, about {:.1e} on a rank, were logged on the host, with {}. Where "
         "every inner event says 100, they probably ran outside those events: look for a "
         "VecGetArray.",
         percent_of(on_host), name(*row), on_host * row->logged->flops_on_busiest_rank,
         copies_of({row}));
  }

  // Returns the megabytes that they copy.
  double copied_halos(const Results& rows) {
    constexpr double kFewOfTheCalls = 0.05;
    const bool logs_twice =
        std::ranges::any_of(rows, [](const Result* row) { return row->op == "VecScatterBegin"; });
    Results halos = those(rows, [&](const Result& row) {
      return is_halo(row) && copies_often(row, kFewOfTheCalls) &&
             !(logs_twice && row.op.starts_with("SFBcastOp"));
    });
    if (halos.empty())
      halos = those(rows, [&](const Result& row) {
        return row.op == "MatMult" && row.logged->messages > 0 && copies_often(row) &&
               row.logged->copies_from_gpu > 0 && !logs_twice;
      });
    if (halos.empty()) return 0;
    const Result& row =
        *std::ranges::max(halos, {}, [&](const Result* one) { return profile_.most_s(*one); });
    double megabytes = 0;
    std::vector<std::string> names;
    for (const Result* halo : halos) {
      megabytes += megabytes_of(halo);
      names.push_back(halo->op);
    }
    // A share under half a percent is printed as zero.
    const bool has_size = row.logged->time_s || sum_s(halos) > 0;
    const double most_s = has_size ? sum_s(halos)
                          : row.logged->time_percent
                              ? 0.005 * profile_.total_s() * std::ssize(halos)
                              : covered_s_;
    note("host-copies", most_s, &row, "Halos go through the host: {}, in {}{}. {} {}",
         copies_of(halos), listed(names),
         profile_.stages().size() > 1 ? " of \"" + row.stage.value_or("") + "\"" : "",
         has_size ? "That takes " + amount(most_s, &row) + "." : "The log does not time them.",
         profile_.log().stages_halos
             ? "Load a GPU-aware MPI, and run with -use_gpu_aware_mpi 1 in place of 0."
             : "Use a GPU-aware MPI with -use_gpu_aware_mpi 1, and GPU types for both vectors.");
    seen_.back().finding.text +=
        " twoclock --op VecScatter --halo staged,gpu-aware measures the gain.";
    return megabytes;
  }

  void other_copies(const Results& rows, const Result* on_host, double halo_megabytes) {
    constexpr double kWorthAWord = 0.01;
    const Results copying = those(rows, [&](const Result& row) {
      const bool is_explained = on_host != nullptr &&
                                profile_.most_s(row) >= profile_.most_s(*on_host) &&
                                megabytes_of(&row) <= 2.2 * megabytes_of(on_host);
      return copies_often(row) && !is_halo(row) && !is_explained &&
             megabytes_of(&row) > 2 * halo_megabytes && role_of(row.op) != Role::gpu_copy;
    });
    if (copying.empty()) return;
    // The shortest event that holds a good part of the copies is nearest to their cause.
    const double most = megabytes_of(std::ranges::max(copying, {}, megabytes_of));
    const Result& row = *std::ranges::min(
        those(copying, [&](const Result& one) { return 3 * megabytes_of(&one) >= most; }), {},
        [&](const Result* one) { return profile_.most_s(*one); });
    const Results timed_copies = those(rows, [](const Result& one) {
      return role_of(one.op) == Role::gpu_copy && one.logged->time_s;
    });
    const double time_s =
        std::min(profile_.most_s(row), timed_copies.empty() ? HUGE_VAL : sum_s(timed_copies));
    if (row.logged->time_s && !matters(time_s, kWorthAWord)) return;
    note(
        "host-copies", time_s, &row,
        "{} makes {}, in {} that take {}. Something between its calls or inside them uses the data "
        "on the host: look for a VecGetArray or MatSetValues there, and check the types with "
        "-ksp_view.",
        name(row), copies_of({&row}), counted(row.count.value_or(1), "call"), amount(row));
  }

  // A launch and its wait take 5 to 50 us. A kernel with so few flops takes less than that.
  bool small_kernels(const Results& rows) {
    constexpr double kFewFlops = 5e5;
    constexpr double kLongestLaunchS = 100e-6;
    constexpr double kLargePart = 0.15;
    const auto per_call = [](double total, const Result& row) { return total / calls_of(row); };
    const Results small = those(rows, [&](const Result& row) {
      return is_gpu_kernel(row) && per_call(row.logged->flops_on_busiest_rank, row) < kFewFlops &&
             per_call(profile_.most_s(row), row) <
                 kLongestLaunchS * (row.op.starts_with("Mat") ? 2 : 1);
    });
    if (!matters(sum_s(small), kLargePart)) return false;
    const Result& row =
        *std::ranges::max(small, {}, [&](const Result* one) { return profile_.most_s(*one); });
    double calls = 0;
    for (const Result* one : small) calls += calls_of(*one);
    note("launch-bound", sum_s(small), &row,
         "{:.0f} kernel calls are too small for their launch, and take {}. In {} a rank has only "
         "{:.1e} flops a "
         "call. Use fewer GPUs or ranks; twoclock --op axpy,dot --n 1e4,1e5,1e6,1e7 shows the size "
         "that fills one.",
         calls, amount(sum_s(small), &row), name(row),
         per_call(row.logged->flops_on_busiest_rank, row));
    return true;
  }

  void two_rates(const Results& rows) {
    for (const Result* row : rows) {
      const bool is_explained =
          copies_often(*row) || std::ranges::contains(seen_, row, &Observation::result) ||
          (role_of(row->op) == Role::reduction && row->logged->time_ratio >= 2);
      if (!is_gpu_kernel(*row) || !row->achieved_gflops || !row->effective_gflops || is_explained)
        continue;
      const double outside = 1 - *row->effective_gflops / *row->achieved_gflops;
      if (outside < 1.0 / 3 || !matters(outside * profile_.most_s(*row))) continue;
      note("outside-kernels", outside * profile_.most_s(*row), row,
           "{} shows {} Mflop/s on the GPU and {} in total. The first clock times the kernels "
           "alone; "
           "the second encloses launches, waiting and MPI, which take {} of its time. Split that "
           "with twoclock --verbose at the same size.",
           name(*row), figure(1e3 * *row->achieved_gflops), figure(1e3 * *row->effective_gflops),
           percent_of(outside));
    }
  }

  // Each kernel is followed by a wait, which cannot cost more than the quickest call took in all.
  void timing_cost() {
    const Results kernels = those(trusted(profile_.rows()), [](const Result& row) {
      return is_gpu_kernel(row) && row.host_time_s;
    });
    if (!profile_.log().times_gpu_events || kernels.empty()) return;
    double calls = 0;
    double quickest_s = HUGE_VAL;
    for (const Result* row : kernels) {
      calls += calls_of(*row);
      quickest_s = std::min(quickest_s, row->host_time_s->mean);
    }
    note("gpu-timing-cost", calls * quickest_s, nullptr,
         "-log_view_gpu_time made the host wait after each of {:.0f} kernel calls, at up to {} "
         "each, or {}. "
         "Time the whole solve with -log_view alone.",
         calls, duration(quickest_s), amount(calls * quickest_s));
  }
};

}  // namespace

std::vector<Observation> observe_gpu_in_log(const Profile& profile) {
  return GpuObserver(profile).observe();
}

}  // namespace twoclock
