#pragma once

// Distributed vectors and matrices, as operations and solvers see them. The public calls name their
// event and state their cost; an implementation supplies the private ones. All ranks make the same
// calls, and whatever takes a Stopwatch communicates.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "harness/record.hpp"
#include "harness/stopwatch.hpp"
#include "kernels/distributed/local_kernels.hpp"
#include "kernels/runtime/backend.hpp"
#include "matrices/csr.hpp"
#include "matrices/halo_plan.hpp"
#include "parallel/communicator.hpp"
#include "parallel/errors.hpp"

namespace twoclock {

// In one VecMDot or VecMAXPY.
inline constexpr int kMostVectors = 128;

struct AlgebraSettings {
  Backend& backend;
  Communicator ranks;
  Precision precision = Precision::double_;
  int index_bits = 32;
  Transport transport = Transport::staged;
  // A library's format, unless its default, and the unknowns of one node.
  std::optional<std::string> mat_type = std::nullopt;
  int block_size = 1;

  KernelSettings for_kernels() const { return {backend, precision, index_bits}; }
};

// This rank's entries, in local numbers. Several vectors made together lie one after another.
template <class Scalar>
class Vector {
 public:
  Vector(std::int64_t size, int count) : size_(size), count_(count) {}
  virtual ~Vector() = default;

  std::int64_t size() const { return size_; }
  int count() const { return count_; }
  // A transfer stays within one of the vectors.
  virtual void upload(std::int64_t first, std::span<const Scalar> values) = 0;
  virtual void download(std::int64_t first, std::span<Scalar> values) const = 0;

 private:
  std::int64_t size_;
  int count_;
};

template <class Scalar>
class Scatter {
 public:
  virtual ~Scatter() = default;
  // Makes the events VecScatterBegin and VecScatterEnd, with their traffic.
  virtual void run(const Vector<Scalar>& x, Stopwatch& watch) = 0;
  virtual void fill_buffers(Scalar value) = 0;
  virtual HostArray<Scalar> download_ghosts() const = 0;
};

// y = A x, y += A x, y = A' x.
enum class Product { plain, add, transposed };

// How one rank stores a matrix, if not as CSR.
struct StoredLayout {
  std::string name;
  // What a product moves, less what it would with CSR.
  std::int64_t extra_bytes = 0;
  double time_s = 0;
};

Cost product_cost(const HostMatrix& matrix, Product product, int scalar_bytes, int index_bytes);
const char* product_name(Product product);
// What a rank sends and copies in the two halves of an exchange.
Cost sending_cost(const std::vector<Message>& sends, int scalar_bytes, Transport transport);
Cost receiving_cost(const std::vector<Message>& receives, int scalar_bytes, Transport transport);

// Prepared for one kind of product.
template <class Scalar>
class Matrix {
 public:
  Matrix(const HostMatrix& matrix, Product product, int index_bits)
      : name_(product_name(product)),
        cost_(product_cost(matrix, product, sizeof(Scalar), index_bits / 8)) {}
  virtual ~Matrix() = default;

  void apply(const Vector<Scalar>& x, Vector<Scalar>& y, Stopwatch& watch) {
    watch.event({name_}, [&] {
      watch.charge([&] { return cost_; });
      multiply(x, y, watch);
    });
  }

  const Cost& cost() const { return cost_; }
  // Collective.
  void describe(Result& result, const Communicator& ranks) const {
    const std::string name = ranks.first_message(layout_.name);
    if (name.empty()) return;
    result.layout = name;
    if (const double time_s = ranks.max(layout_.time_s); time_s > 0) result.layout_time_s = time_s;
  }
  virtual void fill_buffers(Scalar value) = 0;

 protected:
  void use_layout(const StoredLayout& layout) {
    layout_ = layout;
    cost_[Count::extra_bytes] = static_cast<double>(layout.extra_bytes);
  }

 private:
  virtual void multiply(const Vector<Scalar>& x, Vector<Scalar>& y, Stopwatch& watch) = 0;

  const char* name_;
  Cost cost_;
  StoredLayout layout_;
};

// A solve stops after `iterations`, or once the residual norm is at most `rtol` times the first.
struct Stop {
  int iterations;
  double rtol;
};

struct SolveReport {
  // Before the first iteration and after each.
  std::vector<double> residuals;
  // Why the method could not go on, if so.
  const char* breakdown = nullptr;

  int iterations() const { return static_cast<int>(residuals.size()) - 1; }
};

template <class Scalar>
class Solver {
 public:
  virtual ~Solver() = default;
  // Starts from x = 0.
  virtual SolveReport solve(const Vector<Scalar>& b, Vector<Scalar>& x, Stop stop,
                            Stopwatch& watch) = 0;
};

template <class Scalar>
class Algebra {
 public:
  using Vec = Vector<Scalar>;

  explicit Algebra(AlgebraSettings settings) : settings_(std::move(settings)) {}
  virtual ~Algebra() = default;

  const AlgebraSettings& settings() const { return settings_; }
  // Whether a call so far has waited for the device or for MPI inside the device clock's interval.
  virtual bool has_blocked() const = 0;
  // Whether its halos or sums so far have gone past MPI.
  virtual bool uses_shared_memory() const { return false; }

  // These are collective, and throw Unsupported on all ranks or none. Their arguments must outlive
  // what is made from them.
  virtual std::unique_ptr<Vec> vectors(const Layout& layout, int count) = 0;
  // Some of `all`, in the same memory.
  virtual std::unique_ptr<Vec> part_of(Vec& all, int first, int count) = 0;
  virtual std::unique_ptr<Scatter<Scalar>> scatter(const Layout& layout, const HaloPlan& halo) = 0;
  virtual std::unique_ptr<Matrix<Scalar>> matrix(const HostMatrix& matrix, const HaloPlan& halo,
                                                 Product product) = 0;
  // The library's own solver with Jacobi, if it has one. The method goes by PETSc's name.
  virtual std::unique_ptr<Solver<Scalar>> own_solver(const char* /*method*/,
                                                     Matrix<Scalar>& /*matrix*/) {
    return nullptr;
  }

  std::unique_ptr<Vec> vector(const Layout& layout) { return vectors(layout, 1); }

  // An operand that `op` does not read may be null.
  void entrywise(Entrywise op, Vec& w, Scalar alpha, const Vec* x, const Vec* y, Stopwatch& watch) {
    run(primitive_of(op), w, watch, [&] { do_entrywise(op, w, alpha, x, y, watch); });
  }
  void set(Vec& w, Scalar value, Stopwatch& watch) {
    entrywise(Entrywise::set, w, value, nullptr, nullptr, watch);
  }
  void copy(Vec& w, const Vec& x, Stopwatch& watch) {
    entrywise(Entrywise::copy, w, 0, &x, nullptr, watch);
  }
  void scale(Vec& w, Scalar alpha, Stopwatch& watch) {
    entrywise(Entrywise::scale, w, alpha, nullptr, nullptr, watch);
  }
  void waxpy(Vec& w, Scalar alpha, const Vec& x, const Vec& y, Stopwatch& watch) {
    entrywise(Entrywise::waxpy, w, alpha, &x, &y, watch);
  }
  void axpy(Vec& w, Scalar alpha, const Vec& x, Stopwatch& watch) {
    entrywise(Entrywise::axpy, w, alpha, &x, nullptr, watch);
  }
  void aypx(Vec& w, Scalar alpha, const Vec& x, Stopwatch& watch) {
    entrywise(Entrywise::aypx, w, alpha, &x, nullptr, watch);
  }
  void pointwise_mult(Vec& w, const Vec& x, const Vec& y, Stopwatch& watch) {
    entrywise(Entrywise::pointwise_mult, w, 0, &x, &y, watch);
  }

  Scalar dot(const Vec& x, const Vec& y, Stopwatch& watch, const Primitive& logged_as = kVecDot) {
    Scalar result = 0;
    run(logged_as, x, watch, [&] { result = do_dot(x, y, watch); });
    return result;
  }

  Scalar norm(const Vec& x, Stopwatch& watch) {
    Scalar result = 0;
    run(kVecNorm, x, watch, [&] { result = do_norm(x, watch); });
    return result;
  }

  // results[j] = x . basis[j]
  void mdot(const Vec& x, const Vec& basis, Scalar* results, Stopwatch& watch) {
    run({.name = "VecMDot",
         .flops = 2 * basis.count(),
         .vectors_read = basis.count() + 1,
         .reduces = true},
        x, watch, [&] { do_mdot(x, basis, results, watch); });
  }

  // w += sum of weights[j] basis[j]. The weights are pinned, and stay as they are until a fence.
  void maxpy(Vec& w, const Scalar* weights, const Vec& basis, Stopwatch& watch) {
    run({.name = "VecMAXPY",
         .flops = 2 * basis.count(),
         .vectors_read = basis.count(),
         .vectors_updated = 1},
        w, watch, [&] { do_maxpy(w, weights, basis, watch); });
  }

  // Runs `body` as an event, and charges it with the primitive's work on vectors as long as `like`.
  template <class Body>
  void run(const Primitive& work, const Vec& like, Stopwatch& watch, const Body& body) const {
    watch.event({work.name}, [&] {
      watch.charge([&] { return cost_of(work, like); });
      body();
    });
  }

 private:
  Cost cost_of(const Primitive& work, const Vec& like) const {
    const auto size = static_cast<double>(like.size());
    const double vector_bytes = size * sizeof(Scalar);
    return Cost{{Count::flops, work.flops * size},
                {Count::bytes, work.accesses() * vector_bytes},
                {Count::rewritten_bytes, work.vectors_updated * vector_bytes},
                {Count::written_bytes, work.vectors_written * vector_bytes},
                {Count::reductions, work.reduces && settings_.ranks.size() > 1 ? 1 : 0}};
  }

  virtual void do_entrywise(Entrywise op, Vec& w, Scalar alpha, const Vec* x, const Vec* y,
                            Stopwatch& watch) = 0;
  virtual Scalar do_dot(const Vec& x, const Vec& y, Stopwatch& watch) = 0;
  virtual Scalar do_norm(const Vec& x, Stopwatch& watch) = 0;
  virtual void do_mdot(const Vec& x, const Vec& basis, Scalar* results, Stopwatch& watch) = 0;
  virtual void do_maxpy(Vec& w, const Scalar* weights, const Vec& basis, Stopwatch& watch) = 0;

  AlgebraSettings settings_;
};

using AnyAlgebra = std::variant<std::unique_ptr<Algebra<double>>, std::unique_ptr<Algebra<float>>>;

}  // namespace twoclock
