#include "kernels/operations/operations.hpp"
#include "kernels/operations/reference.hpp"
#include "kernels/operations/traffic.hpp"
#include "kernels/runtime/device_array.hpp"

namespace twoclock {
namespace {

template <class Scalar>
class MatMult final : public Operation {
 public:
  MatMult(Algebra<Scalar>& algebra, const OperationSetup& setup)
      : host_(setup.problem.matrix),
        ranks_(setup.ranks),
        index_bytes_(setup.index_bits / 8),
        matrix_(algebra.matrix(host_, setup.problem.halo)),
        x_(algebra.vector(host_.columns)),
        y_(algebra.vector(host_.rows)) {}

  Work work() const override {
    const std::int64_t rows = host_.rows.global_size();
    const std::int64_t nonzeros = ranks_.sum(host_.local.nonzeros());
    const std::int64_t x_entries = std::min(host_.columns.global_size(), nonzeros);
    Work work;
    work.flops = 2 * nonzeros;
    work.bytes =
        bytes_of<Scalar>(nonzeros + x_entries + rows) + index_bytes_ * (nonzeros + rows + 1);
    work.traffic = total_traffic(matrix_->halo().traffic(), ranks_);
    const OwnLayout own = matrix_->own_layout().value_or(OwnLayout{});
    const OwnLayout all{ranks_.first_message(own.name), ranks_.sum(own.extra_bytes)};
    if (!all.name.empty()) work.own_layout = all;
    return work;
  }

  void reset(Inputs inputs) override {
    fill_x(*x_, host_.columns, inputs);
    fill_huge(*y_, host_.rows);
    matrix_->halo().fill_buffers(kHuge<Scalar>);
  }

  void run(Stopwatch& watch) override { matrix_->mult(*x_, *y_, watch); }

  Verdict verify(Inputs inputs) const override {
    return verify_entries(*y_, host_.rows, ranks_, [&](std::int64_t row) {
      return expected_row(host_, row, [=](std::int64_t column) { return input_x(inputs, column); });
    });
  }

 private:
  const HostMatrix& host_;
  Communicator ranks_;
  std::int64_t index_bytes_;
  std::unique_ptr<Matrix<Scalar>> matrix_;
  std::unique_ptr<Vector<Scalar>> x_;
  std::unique_ptr<Vector<Scalar>> y_;
};

}  // namespace

std::unique_ptr<Operation> make_mat_mult(const OperationSetup& setup) {
  return make_typed<MatMult>(setup);
}

}  // namespace twoclock
