// Where the ranks of a PETSc log wait for each other.

#include "analysis/findings/log_observer.hpp"

namespace twoclock {
namespace {

// PETSc prints zero where some rank spent no time at all.
double ratio_of(const Result& row) {
  const double ratio = row.logged->time_ratio.value_or(1);
  return ratio > 0 ? ratio : HUGE_VAL;
}

std::string against_others(const Result& row) {
  if (!row.logged->time_ratio) return "";
  return ratio_of(row) == HUGE_VAL
             ? ", and some ranks spend no time there"
             : std::format(", {:g} times as long as on another", ratio_of(row));
}

class WaitingObserver : LogObserver {
 public:
  explicit WaitingObserver(const Profile& profile) : LogObserver(profile) {}

  std::vector<Observation> observe() {
    if (profile_.record().context.ranks == 1) return {};
    late_arrivals();
    uneven_work();
    halos();
    allreduces();
    return std::move(seen_);
  }

 private:
  // With -log_sync each event waits for all ranks before its clock starts.
  const char* ask_for_sync() const {
    return profile_.log().synchronizes
               ? ""
               : " Rerun with -log_sync, which moves the waiting out of the events.";
  }

  void late_arrivals() {
    Results rows = trusted(profile_.with_role(Role::meeting));
    std::erase_if(rows, [&](const Result* row) {
      return ratio_of(*row) < 2 || !matters(profile_.most_s(*row));
    });
    if (rows.empty()) return;
    // The call that the program made is more use to its author than BuildTwoSided inside it.
    const auto called = std::ranges::find_if(rows, [&](const Result* row) {
      return !row->op.starts_with("Build") &&
             2 * profile_.most_s(*row) > profile_.most_s(*rows.front());
    });
    const Result& row = called != rows.end() ? **called : *rows.front();
    note("imbalance", profile_.most_s(row) * (1 - 1 / ratio_of(row)), &row,
         "One rank spends {} in {}{}. It waits there for a rank that is late from the work before, "
         "such as filling the matrix. Share that work evenly, and look for uneven preallocation "
         "with -info :mat | grep malloc.",
         amount(row), name(row), against_others(row));
  }

  // An event that sends nothing is slow only by its own work. One that does, by its flops.
  void uneven_work() {
    constexpr double kUneven = 1.3;
    Results rows = trusted(profile_.rows());
    const auto excess_s = [&](const Result* row) {
      return profile_.most_s(*row) - profile_.mean_s(*row);
    };
    std::erase_if(rows, [&](const Result* row) {
      const LoggedRow& logged = *row->logged;
      const Role role = role_of(row->op);
      const bool waits = role == Role::meeting || role == Role::halo_end ||
                         role == Role::halo_start || row->op == "SFSetUp";
      const bool works_alone = logged.messages == 0 && logged.reductions == 0 &&
                               role != Role::reduction && profile_.log().tree.empty();
      const bool has_uneven_flops = logged.flop_ratio >= kUneven ||
                                    (logged.flop_ratio == 0 && logged.flops_on_busiest_rank > 0 &&
                                     profile_.log().tree.empty());
      return waits || ratio_of(*row) < kUneven ||
             !(works_alone || has_uneven_flops || role == Role::callback) ||
             !matters(excess_s(row));
    });
    const Result* row = innermost(rows);
    if (row == nullptr) return;
    const double flop_ratio = row->logged->flop_ratio;
    const bool has_even_flops = flop_ratio > 0 && flop_ratio < 1.15;
    note("imbalance", excess_s(row), row,
         "One rank spends {} in {}{}{}. The others wait for it later. {}", amount(*row), name(*row),
         against_others(*row),
         flop_ratio > 0 ? std::format(", for {:g} times the flops", flop_ratio) : "",
         has_even_flops ? "So some ranks run slower: see how they share cores and memory with "
                          "mpiexec --report-bindings."
                        : "Share the work evenly: twoclock --matrix A --partition rows,nonzeros "
                          "shows what that gains in MatMult.");
  }

  void halos() {
    constexpr double kNotable = 0.1;
    constexpr double kLarge = 0.15;
    for (const Result* row : trusted(profile_.with_role(Role::halo_end))) {
      const double time_s = profile_.most_s(*row);
      const bool is_uneven = ratio_of(*row) >= 1.5;
      // A copy to the GPU also takes its time here.
      const bool copies =
          2 * row->logged->copies_to_gpu >= static_cast<double>(row->count.value_or(1));
      if (!matters(time_s, is_uneven ? kNotable : kLarge) || (!is_uneven && copies)) continue;
      note("halo-wait", time_s, row, "One rank waits {} for its halo in {}{}. {}", amount(*row),
           name(*row), against_others(*row),
           is_uneven
               ? std::string("Its neighbours are late, or it has too many: check the partition.") +
                     ask_for_sync()
               : "All ranks wait alike, so the messages themselves are slow. Use fewer ranks, "
                 "and time the network with twoclock --op VecScatter.");
    }
  }

  // The busiest rank's arithmetic, at the rate of an AXPY, which moves more bytes for each flop.
  std::optional<double> arithmetic_s(const Result& row) const {
    const Result* axpy = profile_.beside(row, "VecAXPY");
    if (axpy == nullptr || !axpy->logged->time_s || !(axpy->logged->flops_on_busiest_rank > 0))
      return std::nullopt;
    return *axpy->logged->time_s * row.logged->flops_on_busiest_rank /
           axpy->logged->flops_on_busiest_rank;
  }

  double waiting_s(const Result& row) const {
    if (!row.logged->time_s) return 0;
    const double time_s = *row.logged->time_s;
    const double ratio = ratio_of(row);
    // A GPU's dot also waits for its own kernel, which an AXPY need not.
    const auto local_s = row.logged->gpu_flop_percent > 0 ? std::nullopt : arithmetic_s(row);
    if (local_s && time_s > 3 * *local_s) return time_s - std::min(*local_s, time_s / ratio);
    return ratio >= 2 && ratio > 1.5 * row.logged->flop_ratio ? time_s * (1 - 1 / ratio) : 0;
  }

  void allreduces() {
    for (const Results& rows :
         grouped(trusted(profile_.with_role(Role::reduction)), &Result::stage)) {
      const Result& row =
          *std::ranges::max(rows, {}, [&](const Result* one) { return waiting_s(*one); });
      double sum_s = 0;
      for (const Result* one : rows) sum_s += waiting_s(*one);
      if (!matters(sum_s)) continue;
      const bool is_uneven = ratio_of(row) >= 2;
      note("allreduce-wait", std::min(sum_s, profile_.total_s()), &row,
           "One rank spends {} in {}{}. {}{} Try -ksp_type {}, which overlaps the allreduce with "
           "other work.",
           amount(row), name(row), against_others(row),
           is_uneven
               ? "That is consistent with waiting in the allreduce for a rank that is late from "
                 "the operation before."
               : std::format("At VecAXPY's rate its flops take {} s, so the rest is the allreduce.",
                             figure(arithmetic_s(row).value_or(0))),
           is_uneven ? ask_for_sync() : "",
           profile_.beside(row, "VecTDot") != nullptr ? "pipecg" : "pgmres");
    }
  }
};

}  // namespace

std::vector<Observation> observe_waiting_in_log(const Profile& profile) {
  return WaitingObserver(profile).observe();
}

}  // namespace twoclock
