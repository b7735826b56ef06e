#include "matrices/matrix_source.hpp"

#include <filesystem>
#include <regex>

#include "matrices/matrix_market.hpp"
#include "matrices/stencil.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

struct Generator {
  const char* name;
  Stencil (*stencil)(const Grid&);
};

constexpr std::array kGenerators{Generator{"poisson7", poisson7_stencil},
                                 Generator{"poisson27", poisson27_stencil}};

Grid parse_grid(const std::string& argument, const std::string& size) {
  static const std::regex kGrid(R"(([1-9]\d{0,14})(?:x([1-9]\d{0,14})x([1-9]\d{0,14}))?)");
  std::smatch match;
  if (!std::regex_match(size, match, kGrid)) {
    throw InputError(text(argument, ": the size must be N or NXxNYxNZ, in whole points from 1 up"));
  }
  const auto side = [&](int axis) { return std::stoll(match[match[axis].matched ? axis : 1]); };
  return {side(1), side(2), side(3)};
}

MatrixSource generated(const Generator& generator, const std::string& argument, const Grid& grid) {
  const Stencil stencil = generator.stencil(grid);
  return {argument,
          false,
          stencil_shape(grid, stencil),
          [=](const Communicator& ranks) {
            HostMatrix matrix;
            ranks.agree([&] {
              const auto rows = Layout::even(grid.points(), ranks.size(), ranks.rank());
              matrix = stencil_matrix(grid, stencil, rows);
            });
            return matrix;
          },
          grid,
          generator.stencil == poisson7_stencil};
}

}  // namespace

std::string generator_names() {
  std::string names;
  for (const auto& generator : kGenerators) {
    names += text(names.empty() ? "" : ", ", generator.name, ":N");
  }
  return names;
}

MatrixSource open_matrix(const std::string& argument) {
  const auto colon = argument.find(':');
  for (const auto& generator : kGenerators) {
    if (colon != std::string::npos && argument.substr(0, colon) == generator.name) {
      return generated(generator, argument, parse_grid(argument, argument.substr(colon + 1)));
    }
  }
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(argument, ignored)) {
    throw InputError(
        text(argument, ": no such file, and not a generator (", generator_names(), ")"));
  }
  return {std::filesystem::path(argument).filename(), true, matrix_market_shape(argument),
          [=](const Communicator& ranks) { return read_matrix_market(argument, ranks); }};
}

}  // namespace twoclock
