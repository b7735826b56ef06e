#pragma once

#include <functional>
#include <optional>
#include <string>

#include "matrices/stencil.hpp"
#include "parallel/communicator.hpp"

namespace twoclock {

// What a --matrix argument names. Its shape is known before anything large is allocated.
struct MatrixSource {
  std::string name;
  bool is_file = false;
  // A file's nonzeros are its header's upper bound.
  MatrixShape shape;
  // Collective.
  std::function<HostMatrix(const Communicator&)> load;
  std::optional<Grid> grid = std::nullopt;
  bool is_poisson7 = false;
};

// A generator such as poisson27:48, or a file's path. Does not communicate.
MatrixSource open_matrix(const std::string& argument);

std::string generator_names();

}  // namespace twoclock
