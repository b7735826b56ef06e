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
      : Algebra<Scalar>(settings),
        kernels_(std::move(kernels)),
        pinned_(settings.backend, "partial sums", kMostVectors),
        scalars_(settings.backend, "scalars", kMostVectors + kSpareResults) {}

  DeviceClock device_clock() const override {
    return blocked_ ? DeviceClock::upper_bound : DeviceClock::kernels_alone;
  }

  void require(VectorCalls calls, std::optional<Entrywise> op,
               const Layout& layout) const override {
    ranks().agree([&] { kernels_->require(calls, op, layout.size()); });
  }

  std::unique_ptr<Vec> vectors(const Layout& layout, int count) override {
    return agreed<DeviceVector<Scalar>>(backend(), layout, count);
  }

  std::unique_ptr<Scatter<Scalar>> scatter(const Layout& /*layout*/,
                                           const HaloPlan& halo) override {
    return agreed<HaloExchange<Scalar, Index>>(*kernels_, halo, this->settings());
  }

  std::unique_ptr<Matrix<Scalar>> matrix(const HostMatrix& matrix, const HaloPlan& halo,
                                         Product product) override {
    if (product == Product::transposed)
      return agreed<TransposedMatrix<Scalar, Index>>(*kernels_, matrix, halo, this->settings());
    return agreed<ForwardMatrix<Scalar, Index>>(*kernels_, matrix, halo, product, this->settings());
  }

 private:
  const Communicator& ranks() const { return this->settings().ranks; }
  Backend& backend() const { return this->settings().backend; }

  template <class T, class... Arguments>
  std::unique_ptr<T> agreed(Arguments&... arguments) {
    std::unique_ptr<T> made;
    ranks().agree([&] { made = std::make_unique<T>(arguments...); });
    return made;
  }

  // A rank without entries launches nothing.
  void do_entrywise(Entrywise op, Vec& w, Scalar alpha, const Vec* x, const Vec* y,
                    Stopwatch& watch) override {
    if (w.size() == 0) return;
    const auto operand = [](const Vec* vector) {
      return vector != nullptr ? in(*vector) : DeviceSpan<const Scalar>{};
    };
    watch.enter(Phase::kernel);
    kernels_->entrywise(op, out(w), alpha, operand(x), operand(y));
  }

  Scalar do_dot(const Vec& x, const Vec& y, Stopwatch& watch) override {
    return reduce(x, watch, [&] { return kernels_->dot(in(x), in(y), pinned_.host()); });
  }

  Scalar do_norm(const Vec& x, Stopwatch& watch) override {
    return std::sqrt(
        reduce(x, watch, [&] { return kernels_->sum_of_squares(in(x), pinned_.host()); }));
  }

  // Libraries build these sums with atomic updates, which want device memory.
  void do_mdot(const Vec& x, const Vec& basis, Scalar* results, Stopwatch& watch) override {
    const int count = basis.count();
    if (x.size() > 0) {
      watch.enter(Phase::kernel);
      kernels_->multi_dot(in(x), in(basis), {scalars_.out().address, count});
      copy_scalars(Phase::device_to_host, pinned_.host(), scalars_.in().address, count, watch);
      watch.fence();
    } else {
      std::fill_n(pinned_.host(), count, 0);
    }
    watch.enter(Phase::allreduce);
    MPI_Allreduce(pinned_.host(), results, count, mpi_type<Scalar>(), MPI_SUM, ranks().handle());
  }

  void do_maxpy(Vec& w, const Scalar* weights, const Vec& basis, Stopwatch& watch) override {
    if (w.size() == 0) return;
    copy_scalars(Phase::host_to_device, scalars_.out().address, weights, basis.count(), watch);
    watch.enter(Phase::kernel);
    kernels_->multi_axpy(out(w), {scalars_.in().address, basis.count()}, in(basis));
  }

  void copy_scalars(Phase phase, Scalar* to, const Scalar* from, int count, Stopwatch& watch) {
    watch.enter(phase);
    backend().copy(to, from, bytes_of<Scalar>(count));
    if (!backend().asynchronous()) return;
    watch.charge([&] {
      const bool up = phase == Phase::host_to_device;
      return Cost{
          {up ? Count::host_to_device_copies : Count::device_to_host_copies, 1},
          {up ? Count::host_to_device_bytes : Count::device_to_host_bytes, count * sizeof(Scalar)}};
    });
  }

  template <class Launch>
  Scalar reduce(const Vec& x, Stopwatch& watch, const Launch& launch) {
    Scalar own = 0;
    if (x.size() > 0) {
      watch.enter(Phase::kernel);
      const Delivery delivery = launch();
      blocked_ = blocked_ || delivery.blocked;
      watch.fence();
      own = *pinned_.host();
      if (delivery.rooted) own *= own;
    }
    watch.enter(Phase::allreduce);
    return ranks().sum(own);
  }

  std::unique_ptr<LocalKernels<Scalar, Index>> kernels_;
  PinnedArray<Scalar> pinned_;
  DeviceArray<Scalar> scalars_;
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
