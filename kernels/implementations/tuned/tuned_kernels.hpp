#pragma once

// `tuned`, over a Shape that supplies the loops for a CPU or for a GPU.

#include "kernels/implementations/plain_kernels.hpp"
#include "kernels/implementations/tuned/layouts.hpp"
#include "kernels/runtime/kokkos.hpp"
#include "parallel/errors.hpp"

namespace twoclock::tuned {

template <class Scalar, class Index>
struct SlicesOperands {
  std::int64_t row_count;
  std::int64_t column_count;
  std::int64_t value_count;
  const Index* offsets;
  const Index* shifts;
  const Scalar* values;
  const Scalar* x;
  Scalar* y;
  bool adds;
};

template <class Scalar>
struct DiagonalsOperands {
  std::int64_t size;
  std::int64_t diagonal_count;
  const std::int64_t* shifts;
  const std::int64_t* starts;
  const Scalar* values;
  const Scalar* x;
  Scalar* y;
  bool adds;
};

template <class Scalar, class Index>
struct RowsOperands {
  std::int64_t row_count;
  std::int64_t value_count;
  const Index* offsets;
  const Index* columns;
  const Scalar* values;
  // The entry of y that each row adds to; null if row i belongs to entry i.
  const Index* add_to;
  const Scalar* x;
  Scalar* y;
  bool adds;

  KOKKOS_FUNCTION void store(std::int64_t row, Scalar sum) const {
    if (add_to != nullptr) {
      y[add_to[row]] += sum;
    } else {
      y[row] = adds ? y[row] + sum : sum;
    }
  }
};

template <class Shape, class Scalar>
class TunedSpmv : public Spmv<Scalar> {
 public:
  std::optional<OwnLayout> own_layout() const final { return layout_; }

 protected:
  TunedSpmv(bool adds, std::optional<OwnLayout> layout) : adds_(adds), layout_(std::move(layout)) {}

  Shape shape_;
  bool adds_;

 private:
  std::optional<OwnLayout> layout_;
};

template <class Shape, class Scalar, class Index>
class SlicesSpmv final : public TunedSpmv<Shape, Scalar> {
 public:
  SlicesSpmv(Backend& backend, const DiagonalSlices<Scalar, Index>& slices, bool adds,
             OwnLayout layout)
      : TunedSpmv<Shape, Scalar>(adds, std::move(layout)),
        offsets_(uploaded(backend, "slice offsets", slices.offsets)),
        shifts_(uploaded(backend, "slice shifts", slices.shifts)),
        values_(uploaded(backend, "slice values", slices.values)) {}

  void multiply(DeviceSpan<const Scalar> x, DeviceSpan<Scalar> y) override {
    this->shape_.multiply(SlicesOperands<Scalar, Index>{
        y.size, x.size, values_.size(), offsets_.in().address, shifts_.in().address,
        values_.in().address, x.address, y.address, this->adds_});
  }

 private:
  DeviceArray<Index> offsets_;
  DeviceArray<Index> shifts_;
  DeviceArray<Scalar> values_;
};

template <class Shape, class Scalar>
class DiagonalsSpmv final : public TunedSpmv<Shape, Scalar> {
 public:
  DiagonalsSpmv(Backend& backend, const MirroredDiagonals<Scalar>& half, bool adds,
                OwnLayout layout)
      : TunedSpmv<Shape, Scalar>(adds, std::move(layout)),
        shifts_(uploaded(backend, "diagonal shifts", half.shifts)),
        starts_(uploaded(backend, "diagonal starts", half.starts)),
        values_(uploaded(backend, "diagonal values", half.values)) {}

  void multiply(DeviceSpan<const Scalar> x, DeviceSpan<Scalar> y) override {
    this->shape_.multiply(DiagonalsOperands<Scalar>{y.size, shifts_.size(), shifts_.in().address,
                                                    starts_.in().address, values_.in().address,
                                                    x.address, y.address, this->adds_});
  }

 private:
  DeviceArray<std::int64_t> shifts_;
  DeviceArray<std::int64_t> starts_;
  DeviceArray<Scalar> values_;
};

template <class Shape, class Scalar, class Index>
class RowsSpmv final : public TunedSpmv<Shape, Scalar> {
 public:
  RowsSpmv(Backend& backend, const Csr<Scalar, Index>& csr, const HostArray<Index>& add_to,
           bool adds, std::optional<OwnLayout> layout)
      : TunedSpmv<Shape, Scalar>(adds, std::move(layout)),
        csr_(backend, csr),
        add_to_(uploaded(backend, "occupied rows", add_to)) {}

  void multiply(DeviceSpan<const Scalar> x, DeviceSpan<Scalar> y) override {
    this->shape_.multiply(RowsOperands<Scalar, Index>{
        csr_.row_count, csr_.values.size(), csr_.offsets.in().address, csr_.columns.in().address,
        csr_.values.in().address, add_to_.in().address, x.address, y.address, this->adds_});
  }

 private:
  DeviceCsr<Scalar, Index> csr_;
  DeviceArray<Index> add_to_;
};

template <class Shape, class Scalar, class Index>
std::unique_ptr<Spmv<Scalar>> make_spmv(Backend& backend, const Csr<Scalar, Index>& given,
                                        SpmvMode mode) {
  using ByRows = RowsSpmv<Shape, Scalar, Index>;
  const auto flipped = mode.transposed ? transposed(given) : Csr<Scalar, Index>{};
  const auto& csr = mode.transposed ? flipped : given;
  const auto layout = [&](const std::string& name, std::int64_t bytes) {
    return OwnLayout{name + (mode.transposed ? " of the transpose" : ""),
                     bytes - stored_bytes(given)};
  };
  if (mode.adds && 2 * count_occupied_rows(csr) < csr.row_count()) {
    const auto occupied = occupied_rows(csr);
    const std::int64_t untouched_bytes =
        2 * bytes_of<Scalar>(csr.row_count() - length(occupied.rows));
    const std::int64_t bytes =
        stored_bytes(occupied.csr) + bytes_of<Index>(length(occupied.rows)) - untouched_bytes;
    return std::make_unique<ByRows>(backend, occupied.csr, occupied.rows, true,
                                    layout("CSR without empty rows", bytes));
  }
  if (const auto half = mirror_diagonals(csr)) {
    return std::make_unique<DiagonalsSpmv<Shape, Scalar>>(
        backend, *half, mode.adds,
        layout("upper diagonals", bytes_of<Scalar>(length(half->values))));
  }
  constexpr int kHeight = Shape::template kSliceHeight<Scalar>;
  if (const auto slices = slice_by_diagonal(csr, kHeight)) {
    return std::make_unique<SlicesSpmv<Shape, Scalar, Index>>(
        backend, *slices, mode.adds,
        layout(text("diagonal slices of ", kHeight, " rows"), stored_bytes(*slices)));
  }
  return std::make_unique<ByRows>(
      backend, csr, HostArray<Index>{}, mode.adds,
      mode.transposed ? std::optional(layout("CSR", stored_bytes(csr))) : std::nullopt);
}

// Entry-wise kernels come as a value and a store, so that a Shape can issue several loads before
// the first store.
template <class Scalar>
struct ToVector {
  Scalar* y;
  KOKKOS_FUNCTION void operator()(std::int64_t i, Scalar value) const { y[i] = value; }
};

template <class Scalar, class Index>
struct ToIndexed {
  Scalar* y;
  const Index* to;
  KOKKOS_FUNCTION void operator()(std::int64_t i, Scalar value) const { y[to[i]] = value; }
};

template <int kCount, class Scalar>
struct WeightedSum {
  const Scalar* w;
  const Scalar* weights;
  const Scalar* basis;
  std::int64_t size;

  KOKKOS_FUNCTION Scalar operator()(std::int64_t i) const {
    Scalar sum = w[i];
    for (int j = 0; j < kCount; ++j) sum += weights[j] * basis[j * size + i];
    return sum;
  }
};

template <class Shape, class Scalar, class Index>
class TunedKernels final : public PlainKernels<Scalar, Index> {
 public:
  using In = DeviceSpan<const Scalar>;
  using Out = DeviceSpan<Scalar>;
  using Indices = DeviceSpan<const Index>;
  using PlainKernels<Scalar, Index>::PlainKernels;

  void entrywise(Entrywise op, Out w, Scalar alpha, In x, In y) override {
    with_formula<Scalar>(op, w.address, alpha, x.address, y.address,
                         [&](auto formula) { this->assign("tuned loop", w, formula); });
  }

  Delivery dot(In x, In y, Scalar* result) override {
    shape_.sum(
        "tuned dot", x.size, KOKKOS_LAMBDA(std::int64_t i) { return x.address[i] * y.address[i]; },
        result);
    return {};
  }

  Delivery sum_of_squares(In x, Scalar* result) override {
    shape_.sum(
        "tuned norm", x.size, KOKKOS_LAMBDA(std::int64_t i) { return x.address[i] * x.address[i]; },
        result);
    return {};
  }

  void multi_dot(In x, In basis, Out results) override { shape_.multi_dot(x, basis, results); }

  void multi_axpy(Out w, In weights, In basis) override {
    std::int64_t done = add_groups<8>(w, weights, basis, 0);
    done = add_groups<4>(w, weights, basis, done);
    done = add_groups<2>(w, weights, basis, done);
    add_groups<1>(w, weights, basis, done);
  }

  void pack(In x, Indices from, Out buffer) override {
    assign(
        "tuned pack", buffer, KOKKOS_LAMBDA(std::int64_t i) { return x.address[from.address[i]]; });
  }

  void unpack(In buffer, Indices to, Out y) override {
    shape_.template map<Scalar>(
        "tuned unpack", to.size, KOKKOS_LAMBDA(std::int64_t i) { return buffer.address[i]; },
        ToIndexed<Scalar, Index>{y.address, to.address});
  }

  std::unique_ptr<Spmv<Scalar>> spmv(const Csr<Scalar, Index>& matrix, SpmvMode mode) override {
    return make_spmv<Shape>(this->backend(), matrix, mode);
  }

 private:
  template <class Value>
  void assign(const char* label, Out y, const Value& value) {
    shape_.template map<Scalar>(label, y.size, value, ToVector<Scalar>{y.address});
  }

  template <int kCount>
  std::int64_t add_groups(Out w, In weights, In basis, std::int64_t done) {
    for (; done + kCount <= weights.size; done += kCount) {
      assign("tuned maxpy", w,
             WeightedSum<kCount, Scalar>{w.address, weights.address + done,
                                         basis.address + done * w.size, w.size});
    }
    return done;
  }

  Shape shape_;
};

}  // namespace twoclock::tuned
