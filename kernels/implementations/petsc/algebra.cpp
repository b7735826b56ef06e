#include <algorithm>
#include <limits>

#include "kernels/implementations/petsc/objects.hpp"
#include "kernels/solvers/gmres.hpp"
#include "parallel/errors.hpp"

namespace twoclock::petsc {
namespace {

using Scalar = PetscScalar;

// A call into PETSc is one interval of the device clock, with whatever MPI it does inside.
template <class Call>
void launch(Stopwatch& watch, const Call& call) {
  watch.enter(Phase::kernel);
  PETSC_CHECKED(call());
}

class PetscVector final : public Vector<Scalar> {
 public:
  PetscVector(const Communicator& ranks, std::int64_t size, int count) : Vector(size, count) {
    OwnedVec model;
    create(model, ranks.handle(), size);
    // Made together, they lie together, and PETSc can use gemv on them.
    PETSC_CHECKED(VecDuplicateVecs(model, count, &vecs_));
  }
  // Some of `all`.
  PetscVector(PetscVector& all, int first, int count)
      : Vector(all.size(), count), vecs_(all.vecs_ + first), is_part_(true) {}
  ~PetscVector() override {
    if (!is_part_) static_cast<void>(VecDestroyVecs(count(), &vecs_));
  }
  PetscVector(const PetscVector&) = delete;
  PetscVector& operator=(const PetscVector&) = delete;

  void upload(std::int64_t first, std::span<const Scalar> values) override {
    Scalar* data = nullptr;
    PETSC_CHECKED(VecGetArray(vecs_[first / size()], &data));
    std::ranges::copy(values, data + first % size());
    PETSC_CHECKED(VecRestoreArray(vecs_[first / size()], &data));
  }

  void download(std::int64_t first, std::span<Scalar> values) const override {
    const Scalar* data = nullptr;
    PETSC_CHECKED(VecGetArrayRead(vecs_[first / size()], &data));
    std::copy_n(data + first % size(), values.size(), values.begin());
    PETSC_CHECKED(VecRestoreArrayRead(vecs_[first / size()], &data));
  }

  ::Vec* vecs() const { return vecs_; }

 private:
  ::Vec* vecs_ = nullptr;
  bool is_part_ = false;
};

::Vec* vecs(const Vector<Scalar>& x) { return static_cast<const PetscVector&>(x).vecs(); }
::Vec vec(const Vector<Scalar>& x) { return *vecs(x); }

// PETSc remembers a vector's norm until the vector is written to. All ranks must forget it
// together, also those that have no entries to upload.
void forget_norm(const Vector<Scalar>& x) {
  Scalar* data = nullptr;
  PetscMemType memory = PETSC_MEMTYPE_HOST;
  PETSC_CHECKED(VecGetArrayAndMemType(vec(x), &data, &memory));
  PETSC_CHECKED(VecRestoreArrayAndMemType(vec(x), &data));
}

class PetscScatter final : public Scatter<Scalar> {
 public:
  PetscScatter(const Layout& layout, const HaloPlan& plan, const AlgebraSettings& settings)
      : sending_(sending_cost(plan.sends, sizeof(Scalar), settings.transport)),
        receiving_(receiving_cost(plan.receives, sizeof(Scalar), settings.transport)),
        ghosts_(Communicator::self(), std::ssize(plan.ghosts), 1) {
    const std::vector<PetscInt> indices(plan.ghosts.begin(), plan.ghosts.end());
    Owned<IS, ISDestroy> wanted;
    OwnedVec model;
    create(model, settings.ranks.handle(), layout.size());
    PETSC_CHECKED(ISCreateGeneral(PETSC_COMM_SELF, static_cast<PetscInt>(indices.size()),
                                  indices.data(), PETSC_COPY_VALUES, wanted.out()));
    PETSC_CHECKED(VecScatterCreate(model, wanted, vec(ghosts_), nullptr, scatter_.out()));
  }

  void run(const Vector<Scalar>& x, Stopwatch& watch) override {
    const auto half = [&](const char* name, const Cost& cost, auto call) {
      watch.event({.name = name, .fenced = false}, [&] {
        watch.charge([&] { return cost; });
        launch(watch, [&] {
          return call(scatter_, vec(x), vec(ghosts_), INSERT_VALUES, SCATTER_FORWARD);
        });
      });
    };
    half("VecScatterBegin", sending_, VecScatterBegin);
    half("VecScatterEnd", receiving_, VecScatterEnd);
  }

  void fill_buffers(Scalar value) override { PETSC_CHECKED(VecSet(vec(ghosts_), value)); }

  HostArray<Scalar> download_ghosts() const override {
    HostArray<Scalar> values(ghosts_.size());
    if (!values.empty()) ghosts_.download(0, values);
    return values;
  }

 private:
  Cost sending_;
  Cost receiving_;
  PetscVector ghosts_;
  Owned<VecScatter, VecScatterDestroy> scatter_;
};

class PetscMatrix final : public Matrix<Scalar> {
 public:
  PetscMatrix(const HostMatrix& host, const HaloPlan& plan, Product product,
              const AlgebraSettings& settings)
      : Matrix(host, product, settings.index_bits), product_(product) {
    const bool backwards = product == Product::transposed;
    traffic_ =
        sending_cost(backwards ? plan.receives : plan.sends, sizeof(Scalar), settings.transport);
    traffic_ +=
        receiving_cost(backwards ? plan.sends : plan.receives, sizeof(Scalar), settings.transport);

    use_layout(assemble(mat_, host, plan, settings));
  }

  ::Mat mat() const { return mat_; }

  // PETSc's buffers are its own. A stale halo still shows, since the inputs change.
  void fill_buffers(Scalar /*value*/) override {}

 private:
  void multiply(const Vector<Scalar>& x, Vector<Scalar>& y, Stopwatch& watch) override {
    watch.charge([&] { return traffic_; });
    launch(watch, [&] {
      if (product_ == Product::plain) return MatMult(mat_, vec(x), vec(y));
      return product_ == Product::add ? MatMultAdd(mat_, vec(x), vec(y), vec(y))
                                      : MatMultTranspose(mat_, vec(x), vec(y));
    });
  }

  Product product_;
  Cost traffic_;
  OwnedMat mat_;
};

class PetscKrylov final : public Solver<Scalar> {
 public:
  PetscKrylov(const char* method, ::Mat mat, const Communicator& ranks) {
    create_with_jacobi(ksp_, method, ranks.handle());
    PETSC_CHECKED(KSPSetOperators(ksp_, mat, mat));
  }

  SolveReport solve(const Vector<Scalar>& b, Vector<Scalar>& x, Stop stop,
                    Stopwatch& watch) override {
    // Each restart of GMRES notes a second norm for its iteration.
    history_.resize(std::max<std::size_t>(history_.size(), 2 * stop.iterations + 2));
    PETSC_CHECKED(KSPSetResidualHistory(ksp_, history_.data(),
                                        static_cast<PetscInt>(history_.size()), PETSC_TRUE));
    PETSC_CHECKED(KSPSetTolerances(ksp_, stop.rtol, 0, std::numeric_limits<PetscReal>::max(),
                                   stop.iterations));
    launch(watch, [&] { return KSPSolve(ksp_, vec(b), vec(x)); });

    const PetscReal* residuals = nullptr;
    PetscInt count = 0;
    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    PETSC_CHECKED(KSPGetResidualHistory(ksp_, &residuals, &count));
    PETSC_CHECKED(KSPGetConvergedReason(ksp_, &reason));
    PetscInt iterations = 0;
    PETSC_CHECKED(KSPGetIterationNumber(ksp_, &iterations));
    SolveReport report{{residuals, residuals + count}, nullptr};
    for (auto restart = kGmresRestart; restart < iterations && report.iterations() > iterations;
         restart += kGmresRestart)
      report.residuals.erase(report.residuals.begin() + restart + 1);
    if (reason < 0 && reason != KSP_DIVERGED_ITS) report.breakdown = KSPConvergedReasons[reason];
    // Where BiCGStab hits the solution halfway through an iteration, it notes the norm of the one
    // before.
    if (reason > 0 && count > 0) {
      PetscReal last = 0;
      PETSC_CHECKED(KSPGetResidualNorm(ksp_, &last));
      report.residuals.back() = last;
    }
    // PETSc leaves out a first norm that is not finite.
    if (count == 0) report.residuals.push_back(NAN);
    return report;
  }

 private:
  std::vector<PetscReal> history_;
  OwnedKsp ksp_;
};

class PetscAlgebra final : public Algebra<Scalar> {
 public:
  PetscAlgebra(const AlgebraSettings& settings, const Types& types, Transport transport)
      : Algebra(settings), transport_(transport) {
    settings.backend.watch_stream(types.stream);
  }
  ~PetscAlgebra() override { settings().backend.watch_stream(std::nullopt); }
  PetscAlgebra(const PetscAlgebra&) = delete;
  PetscAlgebra& operator=(const PetscAlgebra&) = delete;

  // On a GPU, a call that waits for the device also defeats the gate, and is marked for that.
  bool has_blocked() const override { return communicates_ && settings().ranks.size() > 1; }

  std::unique_ptr<Vec> vectors(const Layout& layout, int count) override {
    require_indexable(layout);
    return std::make_unique<PetscVector>(settings().ranks, layout.size(), count);
  }

  std::unique_ptr<Vec> part_of(Vec& all, int first, int count) override {
    return std::make_unique<PetscVector>(static_cast<PetscVector&>(all), first, count);
  }

  std::unique_ptr<Scatter<Scalar>> scatter(const Layout& layout, const HaloPlan& halo) override {
    require_halo(layout);
    return std::make_unique<PetscScatter>(layout, halo, settings());
  }

  std::unique_ptr<Matrix<Scalar>> matrix(const HostMatrix& matrix, const HaloPlan& halo,
                                         Product product) override {
    require_indexable(matrix.rows);
    require_halo(matrix.columns);
    return std::make_unique<PetscMatrix>(matrix, halo, product, settings());
  }

  std::unique_ptr<Solver<Scalar>> own_solver(const char* method, Matrix<Scalar>& matrix) override {
    return std::make_unique<PetscKrylov>(method, static_cast<PetscMatrix&>(matrix).mat(),
                                         settings().ranks);
  }

 private:
  static void require_indexable(const Layout& layout) {
    if (layout.global_size() > std::numeric_limits<PetscInt>::max())
      throw Unsupported("the global size does not fit this PETSc's indices");
  }

  void require_halo(const Layout& layout) {
    require_indexable(layout);
    communicates_ = true;
    if (settings().transport != transport_) throw Unsupported(kOneTransport);
  }

  void do_entrywise(Entrywise op, Vec& w, Scalar alpha, const Vec* x, const Vec* y,
                    Stopwatch& watch) override {
    launch(watch, [&] {
      switch (op) {
        case Entrywise::set:
          return VecSet(vec(w), alpha);
        case Entrywise::copy:
          return VecCopy(vec(*x), vec(w));
        case Entrywise::scale:
          return VecScale(vec(w), alpha);
        case Entrywise::axpy:
          return VecAXPY(vec(w), alpha, vec(*x));
        case Entrywise::aypx:
          return VecAYPX(vec(w), alpha, vec(*x));
        case Entrywise::waxpy:
          return VecWAXPY(vec(w), alpha, vec(*x), vec(*y));
        case Entrywise::pointwise_mult:
          return VecPointwiseMult(vec(w), vec(*x), vec(*y));
        default:
          throw std::logic_error("PETSc lacks a call, and its row does not say so");
      }
    });
  }

  template <class Call>
  Scalar reduce(Stopwatch& watch, const Call& call) {
    Scalar result = 0;
    communicates_ = true;
    launch(watch, [&] { return call(&result); });
    return result;
  }

  Scalar do_dot(const Vec& x, const Vec& y, Stopwatch& watch) override {
    return reduce(watch, [&](Scalar* result) { return VecDot(vec(x), vec(y), result); });
  }

  Scalar do_norm(const Vec& x, Stopwatch& watch) override {
    forget_norm(x);
    return reduce(watch, [&](Scalar* result) { return VecNorm(vec(x), NORM_2, result); });
  }

  void do_mdot(const Vec& x, const Vec& basis, Scalar* results, Stopwatch& watch) override {
    reduce(watch,
           [&](Scalar* /*one*/) { return VecMDot(vec(x), basis.count(), vecs(basis), results); });
  }

  void do_maxpy(Vec& w, const Scalar* weights, const Vec& basis, Stopwatch& watch) override {
    launch(watch, [&] { return VecMAXPY(vec(w), basis.count(), weights, vecs(basis)); });
  }

  Transport transport_;
  bool communicates_ = false;
};

}  // namespace

std::unique_ptr<Algebra<PetscScalar>> make_algebra(const AlgebraSettings& settings,
                                                   const Types& types, Transport transport) {
  return std::make_unique<PetscAlgebra>(settings, types, transport);
}

}  // namespace twoclock::petsc
