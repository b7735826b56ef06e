#include "kernels/operations/vector_operation.hpp"

namespace twoclock {
namespace {

template <class Scalar>
class VecDot final : public VectorOperation<Scalar> {
 public:
  using VectorOperation<Scalar>::VectorOperation;

  void reset(Inputs inputs) override {
    fill_input(*x_, this->layout_, ReducedX<Scalar>(this->layout_), inputs);
    fill_input(*y_, this->layout_, kY, inputs);
    result_ = kHuge<Scalar>;
  }

  void run(Stopwatch& watch) override { result_ = this->algebra_.dot(*x_, *y_, watch); }

  Verdict verify(Inputs inputs) override {
    return verify_value(result_, expected_dot<Scalar>(this->layout_, this->ranks_, kY, inputs),
                        this->ranks_);
  }

 private:
  std::unique_ptr<Vector<Scalar>> x_ = this->make_vectors();
  std::unique_ptr<Vector<Scalar>> y_ = this->make_vectors();
  Scalar result_ = 0;
};

}  // namespace

OperationKind vec_dot() {
  return {.name = kVecDot.name,
          .summary = "x . y",
          .works_on = {ProblemKind::vector},
          .footprint = {.vectors = 2},
          .make = maker_of<VecDot>(),
          .runs_by_default = true};
}

}  // namespace twoclock
