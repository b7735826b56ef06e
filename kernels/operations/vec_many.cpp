// VecMDot and VecMAXPY: one vector against a basis, as in GMRES.

#include "kernels/operations/vector_operation.hpp"
#include "kernels/runtime/device_array.hpp"

namespace twoclock {
namespace {

// Scaled and shifted apart, so that no two basis vectors can stand in for each other. Powers of two
// keep the sums with the changed inputs exact.
auto basis_vector(int vector) {
  return [vector](Inputs inputs, std::int64_t index) {
    const double scale = inputs == Inputs::standard ? 1 + vector / 8.0 : 1 << vector % 8;
    return scale * input_y(inputs, index + vector);
  };
}

template <class Scalar>
class BasisOperation : public VectorOperation<Scalar> {
 public:
  BasisOperation(Algebra<Scalar>& algebra, const OperationSetup& setup)
      : VectorOperation<Scalar>(algebra, setup), count_(setup.parameters.vectors) {}

  void describe(Result& result) const override { result.vectors = count_; }

 protected:
  void fill_basis(Inputs inputs) {
    for (int vector = 0; vector < count_; ++vector)
      fill_input(*basis_, this->layout_, basis_vector(vector), inputs, vector);
  }

  int count_;
  // A copy from pageable memory would wait for the device.
  PinnedArray<Scalar> scalars_{this->algebra_.settings().backend, "scalars", count_};
  std::unique_ptr<Vector<Scalar>> x_ = this->make_vectors();
  std::unique_ptr<Vector<Scalar>> basis_ = this->make_vectors(count_);
};

template <class Scalar>
class VecMDot final : public BasisOperation<Scalar> {
 public:
  using BasisOperation<Scalar>::BasisOperation;

  void reset(Inputs inputs) override {
    fill_input(*this->x_, this->layout_, ReducedX<Scalar>(this->layout_), inputs);
    this->fill_basis(inputs);
    this->scalars_.fill(kHuge<Scalar>);
  }

  void run(Stopwatch& watch) override {
    this->algebra_.mdot(*this->x_, *this->basis_, this->scalars_.host(), watch);
  }

  Verdict verify(Inputs inputs) override {
    Verdict all;
    for (int vector = 0; vector < this->count_ && all.mismatch.empty(); ++vector) {
      const Expected sum =
          expected_dot<Scalar>(this->layout_, this->ranks_, basis_vector(vector), inputs);
      const Verdict one = verify_value(this->scalars_.host()[vector], sum, this->ranks_);
      all = {one.mismatch, std::hypot(all.checksum, one.checksum),
             std::max(all.relative_error, one.relative_error)};
    }
    return all;
  }
};

template <class Scalar>
class VecMAxpy final : public BasisOperation<Scalar> {
 public:
  using BasisOperation<Scalar>::BasisOperation;

  void reset(Inputs inputs) override {
    fill_input(*this->x_, this->layout_, kX, inputs);
    this->fill_basis(inputs);
    for (int vector = 0; vector < this->count_; ++vector)
      this->scalars_.host()[vector] = weight(vector);
  }

  void run(Stopwatch& watch) override {
    this->algebra_.maxpy(*this->x_, this->scalars_.host(), *this->basis_, watch);
  }

  Verdict verify(Inputs inputs) override {
    const auto expected = [count = this->count_](Inputs kind, std::int64_t i) {
      Expected sum;
      sum.add(input_x(kind, i));
      for (int vector = 0; vector < count; ++vector)
        sum.add(weight(vector) * basis_vector(vector)(kind, i));
      return sum;
    };
    return verify_formula(*this->x_, this->layout_, this->ranks_, expected, inputs);
  }

  void describe(Result& result) const override {
    BasisOperation<Scalar>::describe(result);
    result.access = kReadWrite;
  }

 private:
  static Scalar weight(int vector) { return static_cast<Scalar>(2 * vector + 3) / 16; }
};

}  // namespace

std::vector<OperationKind> vec_many() {
  constexpr Footprint kFootprint{.vectors = 1, .has_basis = true};
  return {{"VecMDot",
           "x . v for each of --vectors",
           {ProblemKind::vector},
           kFootprint,
           maker_of<VecMDot>()},
          {"VecMAXPY",
           "x += a v for each of --vectors",
           {ProblemKind::vector},
           kFootprint,
           maker_of<VecMAxpy>()}};
}

}  // namespace twoclock
