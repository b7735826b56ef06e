#pragma once

// PETSc's MPIAIJ scheme: the diagonal block runs while the halo is in flight.

#include "kernels/distributed/halo_exchange.hpp"
#include "matrices/local_blocks.hpp"

namespace twoclock {

template <class Scalar, class Index>
class BlockMatrix : public Matrix<Scalar> {
 protected:
  BlockMatrix(LocalKernels<Scalar, Index>& kernels, const HostMatrix& matrix, const HaloPlan& plan,
              Product product, Device& clock, MatrixFormat format = {})
      : Matrix<Scalar>(matrix, product, 8 * sizeof(Index)),
        kernels_(kernels),
        adds_(product == Product::add) {
    const bool transposed = product == Product::transposed;
    const auto blocks = split_blocks<Scalar, Index>(matrix, plan);
    const std::int64_t start_ns = clock.host_clock_ns();
    // Empty blocks have crashed vendor libraries.
    if (blocks.diagonal.nonzeros() > 0)
      diagonal_ = kernels.spmv(blocks.diagonal, {adds_, transposed, format});
    if (blocks.off_diagonal.nonzeros() > 0)
      off_diagonal_ = kernels.spmv(blocks.off_diagonal, {!transposed, transposed});
    note_layout(blocks, 1e-9 * static_cast<double>(clock.host_clock_ns() - start_ns));
  }

  void multiply_diagonal(DeviceSpan<const Scalar> x, DeviceSpan<Scalar> y, Stopwatch& watch) {
    if (!diagonal_ && (adds_ || y.size == 0)) return;
    watch.enter(Phase::kernel);
    if (diagonal_) {
      diagonal_->multiply(x, y);
    } else {
      kernels_.entrywise(Entrywise::set, y, 0, {}, {});
    }
  }

  void multiply_off_diagonal(DeviceSpan<const Scalar> x, DeviceSpan<Scalar> y, Stopwatch& watch) {
    if (!off_diagonal_) return;
    watch.enter(Phase::off_diagonal);
    off_diagonal_->multiply(x, y);
  }

  LocalKernels<Scalar, Index>& kernels_;

 private:
  // Works out how many more bytes the two blocks move than plain CSR would. That counts one array
  // of row offsets and one pass over y, which are both set against the diagonal block.
  void note_layout(const LocalBlocks<Scalar, Index>& blocks, double time_s) {
    const auto own = diagonal_ ? diagonal_->own_layout() : std::nullopt;
    if (!own) return;
    std::int64_t extra_bytes = own->bytes - stored_bytes(blocks.diagonal) -
                               (adds_ ? bytes_of<Scalar>(2 * own->skipped_rows) : 0);
    if (const auto other = off_diagonal_ ? off_diagonal_->own_layout() : std::nullopt) {
      extra_bytes += other->bytes - stored_bytes(blocks.off_diagonal) +
                     bytes_of<Index>(std::ssize(blocks.off_diagonal.offsets));
    }
    this->use_layout({own->name, extra_bytes, time_s});
  }

  bool adds_;
  std::unique_ptr<Spmv<Scalar>> diagonal_;
  std::unique_ptr<Spmv<Scalar>> off_diagonal_;
};

template <class Scalar, class Index>
class ForwardMatrix final : public BlockMatrix<Scalar, Index> {
 public:
  ForwardMatrix(LocalKernels<Scalar, Index>& kernels, const HostMatrix& matrix,
                const HaloPlan& plan, Product product, Backend& backend,
                std::shared_ptr<Transfer<Scalar>> transfer, MatrixFormat format)
      : BlockMatrix<Scalar, Index>(kernels, matrix, plan, product, backend, format),
        halo_(kernels, plan, backend, std::move(transfer)) {}

  void fill_buffers(Scalar value) override { halo_.fill_buffers(value); }

 private:
  void multiply(const Vector<Scalar>& x, Vector<Scalar>& y, Stopwatch& watch) override {
    halo_.begin(in(x), watch);
    this->multiply_diagonal(in(x), out(y), watch);
    halo_.end(watch);
    this->multiply_off_diagonal(halo_.ghosts().in(), out(y), watch);
  }

  HaloExchange<Scalar, Index> halo_;
};

// The halo runs backwards: each rank sends its contributions to the ghosts' owners.
template <class Scalar, class Index>
class TransposedMatrix final : public BlockMatrix<Scalar, Index> {
 public:
  TransposedMatrix(LocalKernels<Scalar, Index>& kernels, const HostMatrix& matrix,
                   const HaloPlan& plan, Backend& backend,
                   std::shared_ptr<Transfer<Scalar>> transfer)
      : BlockMatrix<Scalar, Index>(kernels, matrix, plan, Product::transposed, backend),
        transfer_(std::move(transfer)),
        targets_(upload_indices<Index>(backend, plan.pack_indices)),
        several_senders_(plan.sends.size() > 1) {}

  void fill_buffers(Scalar value) override { transfer_->fill_buffers(value); }

 private:
  void multiply(const Vector<Scalar>& x, Vector<Scalar>& y, Stopwatch& watch) override {
    transfer_->begin(watch, [&](DeviceSpan<Scalar> buffer) {
      this->multiply_off_diagonal(in(x), buffer, watch);
    });
    this->multiply_diagonal(in(x), out(y), watch);
    transfer_->end(watch, std::optional([&](DeviceSpan<const Scalar> buffer) {
                     watch.enter(Phase::unpack);
                     this->kernels_.unpack_adding(buffer, targets_.in(), out(y), several_senders_);
                   }));
  }

  std::shared_ptr<Transfer<Scalar>> transfer_;
  DeviceArray<Index> targets_;
  bool several_senders_;
};

}  // namespace twoclock
