#pragma once

#include "kernels/distributed/halo_exchange.hpp"
#include "matrices/local_blocks.hpp"

namespace twoclock {

// PETSc's MPIAIJ scheme: the diagonal block runs while the halo is in flight.
template <class Scalar, class Index>
class BlockMatrix final : public Matrix<Scalar> {
 public:
  BlockMatrix(LocalKernels<Scalar, Index>& kernels, const HostMatrix& matrix, const HaloPlan& plan,
              const AlgebraSettings& settings)
      : kernels_(kernels), halo_(kernels, plan, settings) {
    const auto blocks = split_blocks<Scalar, Index>(matrix, plan);
    // Empty blocks have crashed vendor libraries.
    if (blocks.diagonal.nonzeros() > 0)
      diagonal_ = kernels.spmv(blocks.diagonal, Update::overwrite);
    if (blocks.off_diagonal.nonzeros() > 0)
      off_diagonal_ = kernels.spmv(blocks.off_diagonal, Update::add);
  }

  void mult(const Vector<Scalar>& x, Vector<Scalar>& y, Stopwatch& watch) override {
    halo_.begin(in(x), watch);
    if (diagonal_) {
      watch.enter(Phase::kernel);
      diagonal_->multiply(in(x), out(y));
    } else if (out(y).size > 0) {
      watch.enter(Phase::kernel);
      kernels_.set(out(y), 0);
    }
    halo_.end(watch);
    if (off_diagonal_) {
      watch.enter(Phase::off_diagonal);
      off_diagonal_->multiply(halo_.ghosts().in(), out(y));
    }
  }

  Scatter<Scalar>& halo() override { return halo_; }

  std::optional<OwnLayout> own_layout() const override {
    return diagonal_ ? diagonal_->own_layout() : std::nullopt;
  }

 private:
  LocalKernels<Scalar, Index>& kernels_;
  HaloExchange<Scalar, Index> halo_;
  std::unique_ptr<Spmv<Scalar>> diagonal_;
  std::unique_ptr<Spmv<Scalar>> off_diagonal_;
};

}  // namespace twoclock
