#pragma once

// `tuned`, over a Shape that supplies the loops for a CPU or for a GPU.

#include "kernels/implementations/plain_kernels.hpp"
#include "kernels/implementations/tuned/sweeps.hpp"
#include "kernels/implementations/tuned/tuned_spmv.hpp"

namespace twoclock::tuned {

template <class Shape, class Scalar>
class TunedCg : public CgKernels<Scalar> {
 public:
  explicit TunedCg(Backend& backend) : shape_(backend) {}

  bool runs_ahead() const override { return !Shape::kReadsHostMemory; }
  std::function<void()> record_graph(const std::function<void()>& launches) override {
    if constexpr (requires { Shape::record_graph(launches); }) {
      return Shape::record_graph(launches);
    } else {
      return CgKernels<Scalar>::record_graph(launches);
    }
  }

  void curvature(const CgVectors<Scalar>& v, Scalar* result) override {
    shape_.sum("tuned dot", v.size, Dot<Scalar>{v.p, v.w}, result);
  }
  void step_residual(const CgVectors<Scalar>& v, const CgIteration<Scalar>& now,
                     Scalar* results) override {
    shape_.sum("tuned cg residual", v.size, StepResidual<Scalar>{v, now}, results);
  }
  void turn_direction(const CgVectors<Scalar>& v, const CgIteration<Scalar>& last,
                      const CgIteration<Scalar>& now) override {
    shape_.template map<Scalar>("tuned cg direction", v.size, TurnDirection<Scalar>{v, last, now});
  }

 protected:
  Shape shape_;
};

template <class Shape, class Scalar, class Index>
class TunedKernels final : public PlainKernels<Scalar, Index>, public TunedCg<Shape, Scalar> {
 public:
  using In = DeviceSpan<const Scalar>;
  using Out = DeviceSpan<Scalar>;
  using Indices = DeviceSpan<const Index>;

  explicit TunedKernels(Backend& backend)
      : PlainKernels<Scalar, Index>(backend), TunedCg<Shape, Scalar>(backend) {}

  Shortcuts shortcuts() const override { return Shape::kShortcuts; }

  void entrywise(Entrywise op, Out w, Scalar alpha, In x, In y) override {
    with_formula<Scalar>(op, w.address, alpha, x.address, y.address,
                         [&](auto formula) { this->assign("tuned loop", w, formula); });
  }

  Delivery dot(In x, In y, Scalar* result) override {
    shape_.sum("tuned dot", x.size, Dot<Scalar>{x.address, y.address}, result);
    return {};
  }

  Delivery sum_of_squares(In x, Scalar* result) override {
    shape_.sum("tuned norm", x.size, Dot<Scalar, true>{x.address, nullptr}, result);
    return {};
  }

  void multi_dot(In x, In basis, Out results) override {
    in_groups(0, results.size, [&](auto count, std::int64_t first) {
      using Sweep = Dots<decltype(count)::value, Scalar>;
      shape_.sum("tuned mdot", x.size, Sweep{x.address, basis.address + first * x.size, x.size},
                 results.address + first);
    });
  }

  void multi_axpy(Out w, In weights, In basis) override {
    in_groups(0, weights.size, [&](auto count, std::int64_t first) {
      using Value = WeightedSum<decltype(count)::value, Scalar>;
      this->assign(
          "tuned maxpy", w,
          Value{w.address, weights.address + first, basis.address + first * w.size, w.size});
    });
  }

  void pack(In x, Indices from, Out buffer) override {
    shape_.template map<Scalar>("tuned pack", from.size,
                                Pack<Scalar, Index>{x.address, from.address, buffer.address});
  }

  void unpack(In buffer, Indices to, Out y) override {
    shape_.template map<Scalar>("tuned unpack", to.size,
                                Unpack<Scalar, Index>{buffer.address, to.address, y.address});
  }

  std::unique_ptr<Spmv<Scalar>> spmv(const Csr<Scalar, Index>& matrix, SpmvMode mode) override {
    return std::make_unique<TunedSpmv<Shape, Scalar>>(this->backend(), shape_, matrix, mode);
  }

 private:
  template <class Value>
  void assign(const char* label, Out y, const Value& value) {
    shape_.template map<Scalar>(label, y.size, Assign<Scalar, Value>{y.address, value});
  }

  // Calls `use` with each group's count, as a constant, and its first vector.
  template <int kCount = kLargestGroup, class Use>
  static void in_groups(std::int64_t first, std::int64_t end, const Use& use) {
    for (; first + kCount <= end; first += kCount)
      use(std::integral_constant<int, kCount>(), first);
    if constexpr (kCount > 1) in_groups<kCount / 2>(first, end, use);
  }

  using TunedCg<Shape, Scalar>::shape_;
};

}  // namespace twoclock::tuned
