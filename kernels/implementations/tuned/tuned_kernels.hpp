#pragma once

// `tuned`, over a Shape that supplies the loops for a CPU or for a GPU.

#include "kernels/distributed/local_kernels.hpp"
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
};

template <class Scalar, class Index>
struct RowsOperands {
  std::int64_t row_count;
  std::int64_t value_count;
  const Index* offsets;
  const Index* columns;
  const Scalar* values;
  // The entry of y that each row adds to; null if row i overwrites entry i.
  const Index* add_to;
  const Scalar* x;
  Scalar* y;

  KOKKOS_FUNCTION void store(std::int64_t row, Scalar sum) const {
    if (add_to != nullptr) {
      y[add_to[row]] += sum;
    } else {
      y[row] = sum;
    }
  }
};

template <class Shape, class Scalar, class Index>
class SlicesSpmv final : public Spmv<Scalar> {
 public:
  SlicesSpmv(Backend& backend, const Csr<Scalar, Index>& csr,
             const DiagonalSlices<Scalar, Index>& slices)
      : layout_{text("diagonal slices of ", Shape::template kSliceHeight<Scalar>, " rows"),
                stored_bytes(slices) - stored_bytes(csr)},
        offsets_(uploaded(backend, "slice offsets", slices.offsets)),
        shifts_(uploaded(backend, "slice shifts", slices.shifts)),
        values_(uploaded(backend, "slice values", slices.values)) {}

  void multiply(DeviceSpan<const Scalar> x, DeviceSpan<Scalar> y) override {
    shape_.multiply(SlicesOperands<Scalar, Index>{y.size, x.size, values_.size(),
                                                  offsets_.in().address, shifts_.in().address,
                                                  values_.in().address, x.address, y.address});
  }
  std::optional<OwnLayout> own_layout() const override { return layout_; }

 private:
  Shape shape_;
  OwnLayout layout_;
  DeviceArray<Index> offsets_;
  DeviceArray<Index> shifts_;
  DeviceArray<Scalar> values_;
};

template <class Shape, class Scalar, class Index>
class RowsSpmv final : public Spmv<Scalar> {
 public:
  RowsSpmv(Backend& backend, const Csr<Scalar, Index>& csr, const HostArray<Index>& add_to)
      : csr_(backend, csr), add_to_(uploaded(backend, "occupied rows", add_to)) {}

  void multiply(DeviceSpan<const Scalar> x, DeviceSpan<Scalar> y) override {
    shape_.multiply(RowsOperands<Scalar, Index>{
        csr_.row_count, csr_.values.size(), csr_.offsets.in().address, csr_.columns.in().address,
        csr_.values.in().address, add_to_.in().address, x.address, y.address});
  }

 private:
  Shape shape_;
  DeviceCsr<Scalar, Index> csr_;
  DeviceArray<Index> add_to_;
};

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

template <class Shape, class Scalar, class Index>
class TunedKernels final : public LocalKernels<Scalar, Index> {
 public:
  using In = DeviceSpan<const Scalar>;
  using Out = DeviceSpan<Scalar>;
  using Indices = DeviceSpan<const Index>;

  explicit TunedKernels(Backend& backend) : backend_(backend) {}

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

  void axpy(Out y, Scalar alpha, In x) override {
    assign(
        "tuned axpy", y,
        KOKKOS_LAMBDA(std::int64_t i) { return y.address[i] + alpha * x.address[i]; });
  }

  void set(Out y, Scalar value) override {
    assign(
        "tuned set", y, KOKKOS_LAMBDA(std::int64_t /*i*/) { return value; });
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

  std::unique_ptr<Spmv<Scalar>> spmv(const Csr<Scalar, Index>& matrix, Update update) override {
    using ByRows = RowsSpmv<Shape, Scalar, Index>;
    if (update == Update::add) {
      const auto occupied = occupied_rows(matrix);
      return std::make_unique<ByRows>(backend_, occupied.csr, occupied.rows);
    }
    if (const auto slices = slice_by_diagonal(matrix, Shape::template kSliceHeight<Scalar>)) {
      return std::make_unique<SlicesSpmv<Shape, Scalar, Index>>(backend_, matrix, *slices);
    }
    return std::make_unique<ByRows>(backend_, matrix, HostArray<Index>{});
  }

 private:
  template <class Value>
  void assign(const char* label, Out y, const Value& value) {
    shape_.template map<Scalar>(label, y.size, value, ToVector<Scalar>{y.address});
  }

  Backend& backend_;
  Shape shape_;
};

}  // namespace twoclock::tuned
