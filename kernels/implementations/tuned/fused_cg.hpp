#pragma once

#include "kernels/distributed/copy_scalars.hpp"
#include "kernels/distributed/device_vector.hpp"
#include "kernels/distributed/kernel_algebra.hpp"
#include "kernels/implementations/tuned/cg_kernels.hpp"
#include "kernels/solvers/cg.hpp"

namespace twoclock {

// The recurrence of Cg, in three passes over the vectors and two allreduces an iteration instead of
// seven and three. One rank alone on a GPU keeps the sums there, and looks at them now and then.
template <class Scalar>
class FusedCg final : public Cg<Scalar> {
 public:
  using Vec = Vector<Scalar>;

  FusedCg(Algebra<Scalar>& algebra, const HostMatrix& matrix, const HaloPlan& halo, Queueing launch)
      : Cg<Scalar>(algebra, matrix, halo),
        backend_(algebra.settings().backend),
        kernels_(dynamic_cast<CgKernels<Scalar>&>(
            dynamic_cast<AlgebraParts<Scalar>&>(algebra).kernels())),
        reducer_(dynamic_cast<AlgebraParts<Scalar>&>(algebra).reducer()),
        runs_ahead_(kernels_.runs_ahead() && algebra.settings().ranks.size() == 1),
        uses_graphs_(launch == Queueing::graph),
        on_host_(backend_, "CG sums", kRing),
        on_device_(backend_, "CG sums", runs_ahead_ ? kRing : 0) {
    if (uses_graphs_ && !runs_ahead_)
      throw Unsupported("a graph needs a GPU and one rank, since it cannot hold MPI calls");
  }

  SolveReport solve(const Vec& b, Vec& x, Stop stop, Stopwatch& watch) override {
    Algebra<Scalar>& algebra = this->algebra_;
    SolveReport report;
    algebra.set(x, 0, watch);
    algebra.copy(*this->r_, b, watch);
    this->jacobi_.apply(*this->r_, *this->p_, watch);
    const Scalar norm = algebra.norm(*this->p_, watch);
    if (ends_with(norm, stop, report)) return report;
    known(0) = {norm * norm, algebra.dot(*this->p_, *this->r_, watch, kVecTDot), 0};
    if (runs_ahead_) copy_sums(Phase::host_to_device, on_device_, on_host_, watch);

    vectors_ = {x.size(),
                in(this->jacobi_.inverse_diagonal()).address,
                in(*this->z_).address,
                out(*this->r_).address,
                out(*this->p_).address,
                out(x).address};
    goal_ = stop.rtol * norm;
    earlier_ = {};
    for (int first = 0, number = 0;; first = number + 1) {
      // The first iteration settles the signs that the others must keep.
      number = runs_ahead_ && first > 0 ? std::min(first + kAhead, stop.iterations) - 1 : first;
      queue_iterations(first, number, watch);
      if (runs_ahead_) {
        copy_sums(Phase::device_to_host, on_host_, on_device_, watch);
        watch.fence();
      }
      if (!ends_by(number, stop, report)) continue;
      algebra.axpy(x, iteration(number).step_length(known(number)), *this->p_, watch);
      return report;
    }
  }

 private:
  // Working out z a second time does not count as a flop.
  static constexpr Primitive kDirection{
      .name = "CGDirection", .flops = 4, .vectors_read = 2, .vectors_updated = 2};
  static constexpr Primitive kResidual{
      .name = "CGResidual", .flops = 7, .vectors_read = 2, .vectors_updated = 1, .reduces = true};
  // The iterations that a GPU runs between two looks by the host.
  static constexpr int kAhead = 8;
  // A multiple of that, so that two graphs take turns.
  static constexpr int kRing = 2 * kAhead;

  CgSums<Scalar>& known(int number) { return on_host_.host()[number % kRing]; }
  CgSums<Scalar>* on_device(int number) {
    return runs_ahead_ ? on_device_.out().address + number % kRing : nullptr;
  }
  CgIteration<Scalar> iteration(int number) {
    return {on_device(number), runs_ahead_ ? CgSums<Scalar>{} : known(number), earlier_, goal_};
  }

  // The instrumented pass launches one by one, since no event can lie inside a graph.
  void queue_iterations(int first, int last, Stopwatch& watch) {
    const auto one_by_one = [&](Stopwatch& used) {
      for (int number = first; number <= last; ++number) iterate(number, used);
    };
    if (!uses_graphs_ || first == 0 || watch.instrumenting()) return one_by_one(watch);
    auto& graph = graphs_[{first % kRing, last - first, vectors_.x, goal_, earlier_.rz > 0,
                           earlier_.curvature > 0}];
    if (!graph) {
      Stopwatch untimed(backend_);
      graph = kernels_.record_graph([&] { one_by_one(untimed); });
    }
    watch.enter(Phase::kernel);
    graph();
  }

  void iterate(int number, Stopwatch& watch) {
    if (number > 0) {
      run(kDirection, watch, [&] {
        if (vectors_.size == 0) return;
        watch.enter(Phase::kernel);
        kernels_.turn_direction(vectors_, iteration(number - 1), iteration(number));
      });
    }
    this->matrix_->apply(*this->p_, *this->z_, watch);
    run(kVecTDot, watch, [&] {
      const auto launch = [&](Scalar* result) { kernels_.curvature(vectors_, result); };
      if (runs_ahead_) return queue(watch, launch, &on_device(number)->curvature);
      known(number).curvature = reduce(1, watch, launch)[0];
    });
    run(kResidual, watch, [&] {
      const auto launch = [&](Scalar* results) {
        kernels_.step_residual(vectors_, iteration(number), results);
      };
      if (runs_ahead_) return queue(watch, launch, &on_device(number + 1)->zz);
      const auto totals = reduce(2, watch, launch);
      known(number + 1) = {totals[0], totals[1], 0};
    });
  }

  // Takes the iterations up to `last` into the report, as far as the solve went on.
  bool ends_by(int last, Stop stop, SolveReport& report) {
    for (int number = report.iterations(); number <= last; ++number) {
      const CgSums<Scalar> sums = known(number);
      if (!keeps_sign(sums.rz, earlier_.rz)) {
        report.breakdown = kIndefinitePreconditioner;
      } else if (!keeps_sign(sums.curvature, earlier_.curvature)) {
        report.breakdown = kIndefiniteMatrix;
      }
      if (report.breakdown != nullptr || ends_with(std::sqrt(known(number + 1).zz), stop, report))
        return true;
      earlier_ = sums;
    }
    return false;
  }

  template <class Kernel>
  void queue(Stopwatch& watch, const Kernel& launch, Scalar* results) {
    watch.enter(Phase::kernel);
    launch(results);
  }

  template <class Kernel>
  auto reduce(int count, Stopwatch& watch, const Kernel& launch) {
    return reducer_.reduce(count, vectors_.size > 0, watch, [&](Scalar* results) {
      launch(results);
      return Delivery{};
    });
  }

  template <class To, class From>
  void copy_sums(Phase phase, To& to, const From& from, Stopwatch& watch) {
    copy_scalars(backend_, phase, to.out().address, from.in().address, kRing, watch);
  }

  void run(const Primitive& work, Stopwatch& watch, const auto& body) const {
    this->algebra_.run(work, *this->r_, watch, body);
  }

  Backend& backend_;
  CgKernels<Scalar>& kernels_;
  Reducer<Scalar>& reducer_;
  bool runs_ahead_;
  bool uses_graphs_;
  // By all that their kernels' arguments depend on.
  std::map<std::tuple<int, int, Scalar*, double, bool, bool>, std::function<void()>> graphs_;
  PinnedArray<CgSums<Scalar>> on_host_;
  DeviceArray<CgSums<Scalar>> on_device_;
  // Of the solve in hand.
  CgVectors<Scalar> vectors_{};
  CgSums<Scalar> earlier_{};
  double goal_ = 0;
};

}  // namespace twoclock
