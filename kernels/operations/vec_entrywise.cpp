#include "kernels/implementations/host_kernels.hpp"
#include "kernels/operations/vector_operation.hpp"

namespace twoclock {
namespace {

template <class Scalar>
class VecEntrywise final : public VectorOperation<Scalar> {
 public:
  VecEntrywise(Algebra<Scalar>& algebra, const OperationSetup& setup, Entrywise op)
      : VectorOperation<Scalar>(algebra, setup), op_(op) {}

  void reset(Inputs inputs) override {
    if (work_.vectors_updated > 0) {
      fill_input(*w_, this->layout_, kY, inputs);
    } else {
      fill_huge(*w_, this->layout_);
    }
    if (x_) fill_input(*x_, this->layout_, kX, inputs);
    if (y_) fill_input(*y_, this->layout_, kY, inputs);
    alpha_ = first_alpha();
  }

  void run(Stopwatch& watch) override {
    this->algebra_.entrywise(op_, *w_, alpha_, x_.get(), y_.get(), watch);
    // Scaling again and again by one factor would end in zeros or infinities.
    if (op_ == Entrywise::scale) alpha_ = 1 / alpha_;
  }

  Verdict verify(Inputs inputs) override {
    const auto expected = [op = op_, alpha = first_alpha()](Inputs kind, std::int64_t i) {
      const double y = input_y(kind, i);
      Expected sum;
      for (const double term : entrywise_terms(op, y, alpha, input_x(kind, i), y)) sum.add(term);
      return sum;
    };
    return verify_formula(*w_, this->layout_, this->ranks_, expected, inputs);
  }

  void describe(Result& result) const override { result.access = kReadWrite; }

 private:
  // Not 0, 1 or -1, for which libraries take short cuts.
  Scalar first_alpha() const { return op_ == Entrywise::scale ? 0.5 : 0.375; }

  Entrywise op_;
  Primitive work_ = primitive_of(op_);
  Scalar alpha_ = 0;
  std::unique_ptr<Vector<Scalar>> w_ = this->make_vectors();
  std::unique_ptr<Vector<Scalar>> x_ = this->make_vectors(work_.vectors_read > 0 ? 1 : 0);
  std::unique_ptr<Vector<Scalar>> y_ = this->make_vectors(work_.vectors_read > 1 ? 1 : 0);
};

}  // namespace

std::vector<OperationKind> vec_entrywise() {
  const auto kind = [](Entrywise op, const char* summary) -> OperationKind {
    return {.name = primitive_of(op).name,
            .summary = summary,
            .works_on = {ProblemKind::vector},
            .footprint = {.vectors = 1.0 + primitive_of(op).vectors_read},
            .make = maker_of<VecEntrywise>(op),
            .runs_by_default = op == Entrywise::axpy};
  };
  return {kind(Entrywise::axpy, "y += a x"),
          kind(Entrywise::copy, "y = x"),
          kind(Entrywise::set, "y = a"),
          kind(Entrywise::scale, "y = a y"),
          kind(Entrywise::aypx, "y = x + a y"),
          kind(Entrywise::waxpy, "w = a x + y"),
          kind(Entrywise::pointwise_mult, "w = x y, entry by entry")};
}

}  // namespace twoclock
