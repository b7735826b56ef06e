#pragma once

// What an implementation supplies to share the halo and allreduce code. Every call only queues its
// work, and none gets an empty vector or an empty matrix.

#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "common/primitives.hpp"
#include "common/settings.hpp"
#include "kernels/runtime/device_array.hpp"

namespace twoclock {

// How a library delivered a reduction.
struct Delivery {
  bool blocked = false;
  // The norm itself instead of its square.
  bool rooted = false;
};

// Only `vendor` is given another than CSR. For BSR, the matrix consists of whole blocks.
struct MatrixFormat {
  VendorFormat kind = VendorFormat::csr;
  int block_size = 1;
};

// y = M x or y += M x, where M is the matrix or its transpose.
struct SpmvMode {
  bool adds = false;
  bool transposed = false;
  MatrixFormat format = {};
};

// A layout other than the given CSR.
struct OwnLayout {
  std::string name;
  // What a product moves apart from x and y.
  std::int64_t bytes = 0;
  // Those that y += M x need not touch.
  std::int64_t skipped_rows = 0;
};

// What an implementation may do faster than the libraries, which never do.
struct Shortcuts {
  // The host watches a sum's pinned memory instead of fencing.
  bool polling = false;
  // The host packs and unpacks evenly spaced entries without reading their indices.
  bool stretches = false;
};

template <class Scalar>
class Spmv {
 public:
  virtual ~Spmv() = default;
  virtual void multiply(DeviceSpan<const Scalar> x, DeviceSpan<Scalar> y) = 0;
  virtual std::optional<OwnLayout> own_layout() const { return std::nullopt; }
};

// Lets an implementation's own operation find its own kernels again, by dynamic_cast.
class KernelSet {
 public:
  virtual ~KernelSet() = default;
};

template <class Scalar, class Index>
class LocalKernels : public KernelSet {
 public:
  using In = DeviceSpan<const Scalar>;
  using Out = DeviceSpan<Scalar>;
  using Indices = DeviceSpan<const Index>;

  virtual Shortcuts shortcuts() const { return {}; }
  virtual std::int64_t longest_vector() const { return INT64_MAX; }

  virtual void entrywise(Entrywise op, Out w, Scalar alpha, In x, In y) = 0;
  // These two results go to pinned memory.
  virtual Delivery dot(In /*x*/, In /*y*/, Scalar* /*result*/) { missing(); }
  virtual Delivery sum_of_squares(In /*x*/, Scalar* /*result*/) { missing(); }
  // `basis` holds one vector for each result or weight.
  virtual void multi_dot(In /*x*/, In /*basis*/, Out /*results*/) { missing(); }
  virtual void multi_axpy(Out /*w*/, In /*weights*/, In /*basis*/) { missing(); }

  virtual void pack(In x, Indices from, Out buffer) = 0;
  virtual void unpack(In buffer, Indices to, Out y) = 0;
  virtual void unpack_adding(In buffer, Indices to, Out y, bool indices_repeat) = 0;

  virtual std::unique_ptr<Spmv<Scalar>> spmv(const Csr<Scalar, Index>& /*matrix*/,
                                             SpmvMode /*mode*/) {
    missing();
  }

 private:
  [[noreturn]] static void missing() {
    throw std::logic_error("the implementation lacks a kernel, and its row does not say so");
  }
};

struct KernelSettings {
  Backend& backend;
  Precision precision;
  int index_bits;
};

using AnyKernels = std::variant<std::unique_ptr<LocalKernels<double, std::int32_t>>,
                                std::unique_ptr<LocalKernels<double, std::int64_t>>,
                                std::unique_ptr<LocalKernels<float, std::int32_t>>,
                                std::unique_ptr<LocalKernels<float, std::int64_t>>>;

// Kernels<Scalar, Index> is made from a Backend.
template <template <class, class> class Kernels>
AnyKernels make_kernels(const KernelSettings& settings) {
  const auto with_scalar = [&](auto scalar) -> AnyKernels {
    using Scalar = decltype(scalar);
    if (settings.index_bits == 32)
      return std::make_unique<Kernels<Scalar, std::int32_t>>(settings.backend);
    return std::make_unique<Kernels<Scalar, std::int64_t>>(settings.backend);
  };
  return settings.precision == Precision::double_ ? with_scalar(double{}) : with_scalar(float{});
}

}  // namespace twoclock
