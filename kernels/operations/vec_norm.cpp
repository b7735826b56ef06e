#include "kernels/operations/vector_operation.hpp"

namespace twoclock {
namespace {

template <class Scalar>
class VecNorm final : public VectorOperation<Scalar> {
 public:
  using VectorOperation<Scalar>::VectorOperation;

  void reset(Inputs inputs) override {
    fill_input(*x_, this->layout_, ReducedX<Scalar>(this->layout_), inputs);
    result_ = kHuge<Scalar>;
  }

  void run(Stopwatch& watch) override { result_ = this->algebra_.norm(*x_, watch); }

  Verdict verify(Inputs inputs) override {
    const Expected squares =
        expected_dot<Scalar>(this->layout_, this->ranks_, ReducedX<Scalar>(this->layout_), inputs);
    const double norm = std::sqrt(squares.value);
    return verify_value(result_, {norm, norm, squares.terms}, this->ranks_);
  }

 private:
  std::unique_ptr<Vector<Scalar>> x_ = this->make_vectors();
  Scalar result_ = 0;
};

}  // namespace

OperationKind vec_norm() {
  return {.name = kVecNorm.name,
          .summary = "|x|",
          .works_on = {ProblemKind::vector},
          .footprint = {.vectors = 1},
          .make = maker_of<VecNorm>(),
          .runs_by_default = true};
}

}  // namespace twoclock
