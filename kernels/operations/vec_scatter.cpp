#include <algorithm>
#include <format>

#include "kernels/operations/operations.hpp"
#include "kernels/operations/reference.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

template <class Scalar>
class VecScatter final : public Operation {
 public:
  VecScatter(Algebra<Scalar>& algebra, const OperationSetup& setup)
      : problem_(setup.problem),
        ranks_(algebra.settings().ranks),
        entries_(static_cast<double>(std::ssize(problem_.halo.pack_indices) +
                                     std::ssize(problem_.halo.unpack_indices))),
        index_bytes_(algebra.settings().index_bits / 8) {
    if (!ranks_.any(entries_ > 0))
      throw Unsupported("no rank needs another's entries, so there is no halo");
    scatter_ = algebra.scatter(problem_.entries, problem_.halo);
    x_ = algebra.vector(problem_.entries);
  }

  void reset(Inputs inputs) override {
    fill_input(*x_, problem_.entries, kX, inputs);
    scatter_->fill_buffers(kHuge<Scalar>);
  }

  void run(Stopwatch& watch) override {
    watch.event({"VecScatter"}, [&] {
      watch.charge([&] {
        return Cost{{Count::bytes, entries_ * (index_bytes_ + 2 * sizeof(Scalar))},
                    {Count::written_bytes, entries_ * sizeof(Scalar)}};
      });
      scatter_->run(*x_, watch);
    });
  }

  void describe(Result& result) const override { result.access = kReadWrite; }

  Verdict verify(Inputs inputs) override {
    const auto& indices = problem_.halo.ghosts;
    const auto ghosts = scatter_->download_ghosts();
    std::string first_mismatch;
    for (std::size_t ghost = 0; ghost < ghosts.size() && first_mismatch.empty(); ++ghost) {
      const double expected = input_x(inputs, problem_.entries.natural(indices[ghost]));
      if (ghosts[ghost] != expected) {
        first_mismatch =
            mismatch(std::format("the ghost of entry {}", indices[ghost]), ghosts[ghost], expected);
      }
    }
    Verdict verdict{ranks_.first_message(first_mismatch)};
    // It takes a whole product, and only that of the standard inputs is kept.
    if (inputs == Inputs::standard)
      verdict.checksum =
          (problem_.key.nonzeros ? product_norm(ghosts) : first_message_norm(ghosts)).over(ranks_);
    return verdict;
  }

 private:
  // Which ghosts exist depends on the rank count; these two checksums do not.
  Norm product_norm(const HostArray<Scalar>& ghosts) const {
    const auto& indices = problem_.halo.ghosts;
    const auto x = [&](std::int64_t column) -> double {
      if (problem_.entries.owns(column))
        return input_x(Inputs::standard, problem_.entries.natural(column));
      return ghosts[std::ranges::lower_bound(indices, column) - indices.begin()];
    };
    Norm norm;
    const auto& matrix = problem_.matrix;
    for (auto row = matrix.rows.first(); row < matrix.rows.end(); ++row)
      norm.add(expected_row(matrix, row, x).value);
    return norm;
  }

  Norm first_message_norm(const HostArray<Scalar>& ghosts) const {
    Norm norm;
    if (problem_.halo.receives.front().rank != 0) return norm;
    for (const Scalar ghost : ghosts) norm.add(ghost);
    return norm;
  }

  const Problem& problem_;
  const Communicator& ranks_;
  // Those that are packed or unpacked.
  double entries_;
  int index_bytes_;
  std::unique_ptr<Scatter<Scalar>> scatter_;
  std::unique_ptr<Vector<Scalar>> x_;
};

}  // namespace

OperationKind vec_scatter() {
  return {.name = "VecScatter",
          .summary = "a matrix's halo exchange, or one message to the next rank",
          .works_on = {ProblemKind::matrix, ProblemKind::message},
          .footprint = {.vectors = 5},
          .make = maker_of<VecScatter>(),
          .runs_by_default = true};
}

}  // namespace twoclock
