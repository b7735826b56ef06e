#pragma once

#include <functional>
#include <optional>
#include <string>

#include "common/settings.hpp"
#include "matrices/csr.hpp"
#include "matrices/grid.hpp"
#include "parallel/communicator.hpp"

namespace twoclock {

inline constexpr const char* kBoxesNeedAGrid = "only a grid can be cut into boxes";

// Hears now and then what share of a load is done.
using Progress = std::function<void(double share)>;

struct Loading {
  Communicator ranks;
  Partition partition = Partition::rows;
  Progress progress = [](double /*share*/) {};
};

enum class Triangle { mirror, as_stored };
constexpr std::array<const char*, 2> names_of(Triangle /*any*/) { return {"mirror", "as-stored"}; }

// What a PETSc file does not say about itself.
struct FileOptions {
  std::optional<Precision> scalars;
  std::optional<Triangle> triangle;
};

// What a --matrix argument names. Its shape is known before anything large is allocated.
struct MatrixSource {
  std::string name;
  bool is_file = false;
  // The nonzeros of a file or of an unstructured generator are an estimate.
  MatrixShape shape;
  // In equal blocks of rows, or in boxes. Collective.
  std::function<HostMatrix(const Loading&)> read;
  std::optional<Grid> grid = std::nullopt;
  // With constant coefficients.
  bool is_poisson7 = false;
  bool is_petsc_binary = false;

  // Collective.
  HostMatrix load(const Loading& loading) const;
};

// A generator such as poisson27:48, made `copies` times as large, or a file's path. Does not
// communicate.
MatrixSource open_matrix(const std::string& argument, std::int64_t copies = 1,
                         const FileOptions& options = {});

// This rank's entries of each vector in a PETSc file, or of each column of any other. Collective.
std::vector<std::vector<double>> read_vectors(const std::string& path, const Layout& entries,
                                              const Communicator& ranks,
                                              const FileOptions& options);

}  // namespace twoclock
