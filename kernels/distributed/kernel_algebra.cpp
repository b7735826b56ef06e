#include <cmath>

#include "kernels/distributed/block_matrix.hpp"

namespace twoclock {
namespace {

template <class Scalar, class Index>
class KernelAlgebra final : public Algebra<Scalar> {
 public:
  using Vec = Vector<Scalar>;

  KernelAlgebra(std::unique_ptr<LocalKernels<Scalar, Index>> kernels,
                const AlgebraSettings& settings)
      : kernels_(std::move(kernels)),
        settings_(settings),
        partial_(settings.backend, "partial sum", 1) {}

  void require_vector_operations(const Layout& layout) const override {
    kernels_->require_vector_kernels(layout.size());
  }
  std::unique_ptr<Vec> vector(const Layout& layout) override {
    return std::make_unique<DeviceVector<Scalar>>(settings_.backend, layout);
  }
  std::unique_ptr<Scatter<Scalar>> scatter(const HaloPlan& halo) override {
    return std::make_unique<HaloExchange<Scalar, Index>>(*kernels_, halo, settings_);
  }
  std::unique_ptr<Matrix<Scalar>> matrix(const HostMatrix& matrix, const HaloPlan& halo) override {
    return std::make_unique<BlockMatrix<Scalar, Index>>(*kernels_, matrix, halo, settings_);
  }

  Scalar dot(const Vec& x, const Vec& y, Stopwatch& watch) override {
    return reduce(x, watch, [&] { return kernels_->dot(in(x), in(y), partial_.host()); });
  }

  Scalar norm(const Vec& x, Stopwatch& watch) override {
    return std::sqrt(
        reduce(x, watch, [&] { return kernels_->sum_of_squares(in(x), partial_.host()); }));
  }

  void axpy(Vec& y, Scalar alpha, const Vec& x, Stopwatch& watch) override {
    if (enters_kernel(y, watch)) kernels_->axpy(out(y), alpha, in(x));
  }

  bool has_blocked() const override { return blocked_; }

 private:
  // A rank without entries launches nothing.
  static bool enters_kernel(const Vec& x, Stopwatch& watch) {
    if (in(x).size == 0) return false;
    watch.enter(Phase::kernel);
    return true;
  }

  template <class Launch>
  Scalar reduce(const Vec& x, Stopwatch& watch, const Launch& launch) {
    Scalar own = 0;
    if (enters_kernel(x, watch)) {
      const Delivery delivery = launch();
      blocked_ = blocked_ || delivery.blocked;
      watch.fence();
      own = *partial_.host();
      if (delivery.rooted) own *= own;
    }
    watch.enter(Phase::allreduce);
    return settings_.ranks.sum(own);
  }

  std::unique_ptr<LocalKernels<Scalar, Index>> kernels_;
  AlgebraSettings settings_;
  PinnedArray<Scalar> partial_;
  bool blocked_ = false;
};

}  // namespace

template <class Scalar, class Index>
std::unique_ptr<Algebra<Scalar>> distribute(std::unique_ptr<LocalKernels<Scalar, Index>> kernels,
                                            const AlgebraSettings& settings) {
  return std::make_unique<KernelAlgebra<Scalar, Index>>(std::move(kernels), settings);
}

template std::unique_ptr<Algebra<double>> distribute(
    std::unique_ptr<LocalKernels<double, std::int32_t>>, const AlgebraSettings&);
template std::unique_ptr<Algebra<double>> distribute(
    std::unique_ptr<LocalKernels<double, std::int64_t>>, const AlgebraSettings&);
template std::unique_ptr<Algebra<float>> distribute(
    std::unique_ptr<LocalKernels<float, std::int32_t>>, const AlgebraSettings&);
template std::unique_ptr<Algebra<float>> distribute(
    std::unique_ptr<LocalKernels<float, std::int64_t>>, const AlgebraSettings&);

}  // namespace twoclock
