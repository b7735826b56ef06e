#include "kernels/distributed/kernel_algebra.hpp"

#include <cmath>
#include <utility>

#include "kernels/distributed/block_matrix.hpp"
#include "kernels/distributed/copy_scalars.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

template <class Scalar, class Index>
class KernelAlgebra final : public Algebra<Scalar>, public AlgebraParts<Scalar> {
 public:
  using Vec = Vector<Scalar>;

  KernelAlgebra(std::unique_ptr<LocalKernels<Scalar, Index>> kernels,
                const AlgebraSettings& settings)
      : Algebra<Scalar>(settings),
        kernels_(std::move(kernels)),
        reducer_(settings, kernels_->shortcuts().polling),
        pinned_(settings.backend, "partial sums", kMostVectors),
        scalars_(settings.backend, "scalars", kMostVectors) {}

  bool has_blocked() const override { return reducer_.has_blocked(); }

  bool uses_shared_memory() const override {
    return shares_halos_ || reducer_.uses_shared_memory();
  }

  KernelSet& kernels() override { return *kernels_; }
  Reducer<Scalar>& reducer() override { return reducer_; }

  std::unique_ptr<Vec> vectors(const Layout& layout, int count) override {
    if (ranks().any(layout.size() > kernels_->longest_vector()))
      throw Unsupported("a rank has more entries than the library can count");
    if (wants_shared_memory() && !std::exchange(has_vectors_, true)) reducer_.try_shared_memory();
    return agreed<DeviceVector<Scalar>>(backend(), layout, count);
  }

  std::unique_ptr<Vec> part_of(Vec& all, int first, int count) override {
    return std::make_unique<DeviceVector<Scalar>>(static_cast<DeviceVector<Scalar>&>(all), first,
                                                  count);
  }

  std::unique_ptr<Scatter<Scalar>> scatter(const Layout& /*layout*/,
                                           const HaloPlan& halo) override {
    const auto transfer = transfer_for(halo.sends, halo.receives);
    return agreed<HaloExchange<Scalar, Index>>(*kernels_, halo, backend(), transfer);
  }

  std::unique_ptr<Matrix<Scalar>> matrix(const HostMatrix& matrix, const HaloPlan& halo,
                                         Product product) override {
    if (product == Product::transposed) {
      const auto transfer = transfer_for(halo.receives, halo.sends);
      return agreed<TransposedMatrix<Scalar, Index>>(*kernels_, matrix, halo, backend(), transfer);
    }
    const auto transfer = transfer_for(halo.sends, halo.receives);
    return agreed<ForwardMatrix<Scalar, Index>>(*kernels_, matrix, halo, product, backend(),
                                                transfer, format());
  }

 private:
  const Communicator& ranks() const { return this->settings().ranks; }
  Backend& backend() const { return this->settings().backend; }
  MatrixFormat format() const {
    const AlgebraSettings& settings = this->settings();
    return {settings.mat_type.and_then(setting_named<VendorFormat>).value_or(VendorFormat::csr),
            settings.block_size};
  }
  bool wants_shared_memory() const {
    return this->settings().transport == Transport::shared_memory;
  }

  // The caller keeps it until the ranks have agreed, so that all free it together if one fails.
  std::shared_ptr<Transfer<Scalar>> transfer_for(const std::vector<Message>& sends,
                                                 const std::vector<Message>& receives) {
    if (wants_shared_memory() && ranks().any(!sends.empty())) shares_halos_ = true;
    return Transfer<Scalar>::make(sends, receives, this->settings());
  }

  template <class T, class... Arguments>
  std::unique_ptr<T> agreed(Arguments&&... arguments) {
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
    return reducer_.reduce(1, x.size() > 0, watch,
                           [&](Scalar* result) { return kernels_->dot(in(x), in(y), result); })[0];
  }

  Scalar do_norm(const Vec& x, Stopwatch& watch) override {
    return std::sqrt(reducer_.reduce(1, x.size() > 0, watch, [&](Scalar* result) {
      return kernels_->sum_of_squares(in(x), result);
    })[0]);
  }

  // Libraries build these sums with atomic updates, which want device memory.
  void do_mdot(const Vec& x, const Vec& basis, Scalar* results, Stopwatch& watch) override {
    const int count = basis.count();
    if (x.size() > 0) {
      watch.enter(Phase::kernel);
      kernels_->multi_dot(in(x), in(basis), {scalars_.out().address, count});
      copy_scalars(backend(), Phase::device_to_host, pinned_.host(), scalars_.in().address, count,
                   watch);
      watch.fence();
    } else {
      std::fill_n(pinned_.host(), count, 0);
    }
    watch.enter(Phase::allreduce);
    MPI_Allreduce(pinned_.host(), results, count, mpi_type<Scalar>(), MPI_SUM, ranks().handle());
  }

  void do_maxpy(Vec& w, const Scalar* weights, const Vec& basis, Stopwatch& watch) override {
    if (w.size() == 0) return;
    copy_scalars(backend(), Phase::host_to_device, scalars_.out().address, weights, basis.count(),
                 watch);
    watch.enter(Phase::kernel);
    kernels_->multi_axpy(out(w), {scalars_.in().address, basis.count()}, in(basis));
  }

  std::unique_ptr<LocalKernels<Scalar, Index>> kernels_;
  Reducer<Scalar> reducer_;
  PinnedArray<Scalar> pinned_;
  DeviceArray<Scalar> scalars_;
  bool has_vectors_ = false;
  bool shares_halos_ = false;
};

}  // namespace

AnyAlgebra distribute(AnyKernels kernels, const AlgebraSettings& settings) {
  return std::visit(
      [&]<class Scalar, class Index>(
          std::unique_ptr<LocalKernels<Scalar, Index>>& typed) -> AnyAlgebra {
        return std::make_unique<KernelAlgebra<Scalar, Index>>(std::move(typed), settings);
      },
      kernels);
}

}  // namespace twoclock
