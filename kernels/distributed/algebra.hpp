#pragma once

// Distributed vectors and matrices, as operations see them. Making one does not communicate;
// everything that takes a Stopwatch is collective.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "harness/record.hpp"
#include "harness/stopwatch.hpp"
#include "kernels/runtime/backend.hpp"
#include "matrices/csr.hpp"
#include "matrices/halo_plan.hpp"
#include "parallel/communicator.hpp"

namespace twoclock {

// This rank's entries, in local numbers.
template <class Scalar>
class Vector {
 public:
  virtual ~Vector() = default;
  virtual void upload(std::int64_t first, const Scalar* values, std::int64_t count) = 0;
  virtual void download(std::int64_t first, Scalar* values, std::int64_t count) const = 0;
};

template <class Scalar>
class Scatter {
 public:
  virtual ~Scatter() = default;
  virtual void run(const Vector<Scalar>& x, Stopwatch& watch) = 0;
  virtual void fill_buffers(Scalar value) = 0;
  virtual HostArray<Scalar> download_ghosts() const = 0;
  // This rank's part.
  virtual Traffic traffic() const = 0;
};

// A layout other than CSR.
struct OwnLayout {
  std::string name;
  // What the layout's arrays hold on this rank, less what CSR's would.
  std::int64_t extra_bytes = 0;
};

template <class Scalar>
class Matrix {
 public:
  virtual ~Matrix() = default;
  virtual void mult(const Vector<Scalar>& x, Vector<Scalar>& y, Stopwatch& watch) = 0;
  virtual Scatter<Scalar>& halo() = 0;
  virtual std::optional<OwnLayout> own_layout() const = 0;
};

template <class Scalar>
class Algebra {
 public:
  using Vec = Vector<Scalar>;

  virtual ~Algebra() = default;

  // The arguments must outlive what is made from them. These throw Unsupported.
  virtual void require_vector_operations(const Layout& layout) const = 0;
  virtual std::unique_ptr<Vec> vector(const Layout& layout) = 0;
  virtual std::unique_ptr<Scatter<Scalar>> scatter(const HaloPlan& halo) = 0;
  virtual std::unique_ptr<Matrix<Scalar>> matrix(const HostMatrix& matrix,
                                                 const HaloPlan& halo) = 0;

  virtual Scalar dot(const Vec& x, const Vec& y, Stopwatch& watch) = 0;
  virtual Scalar norm(const Vec& x, Stopwatch& watch) = 0;
  virtual void axpy(Vec& y, Scalar alpha, const Vec& x, Stopwatch& watch) = 0;

  // Whether a call so far has waited for the device inside a kernel's interval.
  virtual bool has_blocked() const = 0;
};

using AnyAlgebra = std::variant<std::unique_ptr<Algebra<double>>, std::unique_ptr<Algebra<float>>>;

enum class Precision { double_, single };
enum class Transport { staged, gpu_aware };

struct AlgebraSettings {
  Backend& backend;
  Communicator ranks;
  Precision precision = Precision::double_;
  int index_bits = 32;
  Transport transport = Transport::staged;
};

}  // namespace twoclock
