#include "kernels/operations/vector_operation.hpp"

namespace twoclock {
namespace {

// Not 0, 1 or -1, for which libraries take short cuts. Repeated calls make y grow only linearly.
constexpr double kAlpha = 0.375;

template <class Scalar>
class VecAxpy final : public VectorOperation<Scalar> {
 public:
  using VectorOperation<Scalar>::VectorOperation;

  Work work() const override { return this->per_entry(2, 1, 1); }

  void reset(Inputs inputs) override {
    fill_x(*x_, this->layout_, inputs);
    fill_y(*y_, this->layout_, inputs);
  }

  void run(Stopwatch& watch) override { this->algebra_.axpy(*y_, kAlpha, *x_, watch); }

  Verdict verify(Inputs inputs) const override {
    return verify_entries(*y_, this->layout_, this->ranks_, [=](std::int64_t i) {
      Expected sum;
      sum.add(input_y(inputs, i));
      sum.add(kAlpha * input_x(inputs, i));
      return sum;
    });
  }

 private:
  std::unique_ptr<Vector<Scalar>> x_ = this->make_vector();
  std::unique_ptr<Vector<Scalar>> y_ = this->make_vector();
};

}  // namespace

std::unique_ptr<Operation> make_vec_axpy(const OperationSetup& setup) {
  return make_typed<VecAxpy>(setup);
}

}  // namespace twoclock
