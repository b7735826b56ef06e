#pragma once

// What an implementation supplies to share the halo and allreduce code. Every call only queues its
// work, and none gets an empty vector or an empty matrix.

#include <memory>
#include <optional>

#include "kernels/distributed/algebra.hpp"
#include "kernels/runtime/device_array.hpp"

namespace twoclock {

// How a library delivered a reduction.
struct Delivery {
  bool blocked = false;
  // The norm itself instead of its square.
  bool rooted = false;
};

enum class Update { overwrite, add };

template <class Scalar>
class Spmv {
 public:
  virtual ~Spmv() = default;
  virtual void multiply(DeviceSpan<const Scalar> x, DeviceSpan<Scalar> y) = 0;
  virtual std::optional<OwnLayout> own_layout() const { return std::nullopt; }
};

template <class Scalar, class Index>
class LocalKernels {
 public:
  using In = DeviceSpan<const Scalar>;
  using Out = DeviceSpan<Scalar>;
  using Indices = DeviceSpan<const Index>;

  virtual ~LocalKernels() = default;

  // Throws Unsupported if vectors of this local size cannot be added or reduced.
  virtual void require_vector_kernels(std::int64_t /*size*/) const {}

  // Results go to pinned memory.
  virtual Delivery dot(In x, In y, Scalar* result) = 0;
  virtual Delivery sum_of_squares(In x, Scalar* result) = 0;
  virtual void axpy(Out y, Scalar alpha, In x) = 0;
  virtual void set(Out y, Scalar value) = 0;
  virtual void pack(In x, Indices from, Out buffer) = 0;
  virtual void unpack(In buffer, Indices to, Out y) = 0;
  virtual std::unique_ptr<Spmv<Scalar>> spmv(const Csr<Scalar, Index>& matrix, Update update) = 0;
};

template <class Scalar, class Index>
std::unique_ptr<Algebra<Scalar>> distribute(std::unique_ptr<LocalKernels<Scalar, Index>> kernels,
                                            const AlgebraSettings& settings);

// Kernels<Scalar, Index> is made from a Backend.
template <template <class, class> class Kernels>
AnyAlgebra distribute(const AlgebraSettings& settings) {
  const auto with_scalar = [&](auto scalar) -> AnyAlgebra {
    using Scalar = decltype(scalar);
    const auto with_index = [&](auto index) {
      using Index = decltype(index);
      return distribute<Scalar, Index>(std::make_unique<Kernels<Scalar, Index>>(settings.backend),
                                       settings);
    };
    return settings.index_bits == 32 ? with_index(std::int32_t{}) : with_index(std::int64_t{});
  };
  return settings.precision == Precision::double_ ? with_scalar(double{}) : with_scalar(float{});
}

}  // namespace twoclock
