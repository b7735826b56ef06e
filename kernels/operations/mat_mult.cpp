#include "kernels/operations/operations.hpp"
#include "kernels/operations/reference.hpp"

namespace twoclock {
namespace {

template <class Scalar>
class MatMult final : public Operation {
 public:
  MatMult(Algebra<Scalar>& algebra, const OperationSetup& setup, Product product)
      : host_(setup.problem.matrix),
        ranks_(algebra.settings().ranks),
        product_(product),
        x_layout_(product == Product::transposed ? host_.rows : host_.columns),
        y_layout_(product == Product::transposed ? host_.columns : host_.rows),
        matrix_(algebra.matrix(host_, setup.problem.halo, product)),
        x_(algebra.vector(x_layout_)),
        y_(algebra.vector(y_layout_)) {}

  void reset(Inputs inputs) override {
    fill_input(*x_, x_layout_, kX, inputs);
    if (product_ == Product::add) {
      fill_input(*y_, y_layout_, kY, inputs);
    } else {
      fill_huge(*y_, y_layout_);
    }
    matrix_->fill_buffers(kHuge<Scalar>);
  }

  void run(Stopwatch& watch) override { matrix_->apply(*x_, *y_, watch); }

  Verdict verify(Inputs inputs) override {
    const auto x = [&](std::int64_t index) { return input_x(inputs, x_layout_.natural(index)); };
    if (product_ == Product::transposed) {
      const auto sums = expected_columns(host_, ranks_, x);
      return verify_entries(*y_, y_layout_, ranks_,
                            [&](std::int64_t column) { return sums[column - y_layout_.first()]; });
    }
    return verify_entries(*y_, y_layout_, ranks_, [&](std::int64_t row) {
      Expected sum = expected_row(host_, row, x);
      if (product_ == Product::add) sum.add(input_y(inputs, y_layout_.natural(row)));
      return sum;
    });
  }

  void describe(Result& result) const override { matrix_->describe(result, ranks_); }

 private:
  const HostMatrix& host_;
  const Communicator& ranks_;
  Product product_;
  const Layout& x_layout_;
  const Layout& y_layout_;
  std::unique_ptr<Matrix<Scalar>> matrix_;
  std::unique_ptr<Vector<Scalar>> x_;
  std::unique_ptr<Vector<Scalar>> y_;
};

}  // namespace

std::vector<OperationKind> mat_mult() {
  const auto kind = [](Product product, const char* summary) -> OperationKind {
    return {.name = product_name(product),
            .summary = summary,
            .works_on = {ProblemKind::matrix},
            .footprint = {.vectors = 3, .matrices = product == Product::transposed ? 1.5 : 1},
            .make = maker_of<MatMult>(product),
            .runs_by_default = product == Product::plain};
  };
  return {kind(Product::plain, "y = A x"), kind(Product::add, "y += A x"),
          kind(Product::transposed, "y = A' x")};
}

}  // namespace twoclock
