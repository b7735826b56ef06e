#pragma once

#include <memory>
#include <optional>
#include <string>

#include "matrices/matrix_source.hpp"

namespace twoclock {

using HostCsr = Csr<double, std::int64_t>;

// Makes any one row from its number alone, so that the matrix is the same on any rank count.
class Generator {
 public:
  virtual ~Generator() = default;
  // Does not overflow, however absurd the size.
  virtual MatrixShape shape() const = 0;
  // Appends the row's entries, with columns ascending and symmetric values.
  virtual void append_row(std::int64_t row, HostCsr& csr) = 0;
  // The points that carry the unknowns, if they lie on a grid.
  virtual std::optional<Grid> grid() const { return std::nullopt; }
};

struct GeneratorSettings {
  // An unstructured generator's rows are its nx.
  Grid size;
  bool quadratic = false;
  bool symmetric = false;
  std::uint64_t seed = 0;
};

std::unique_ptr<Generator> make_poisson7(const GeneratorSettings& settings);
std::unique_ptr<Generator> make_poisson27(const GeneratorSettings& settings);
std::unique_ptr<Generator> make_elasticity(const GeneratorSettings& settings);
std::unique_ptr<Generator> make_blocks(const GeneratorSettings& settings);
std::unique_ptr<Generator> make_mesh(const GeneratorSettings& settings);
std::unique_ptr<Generator> make_powerlaw(const GeneratorSettings& settings);

// Nothing if the argument does not start with a generator's name and a colon.
std::optional<MatrixSource> open_generator(const std::string& argument, std::int64_t copies);
std::string generator_names();

}  // namespace twoclock
