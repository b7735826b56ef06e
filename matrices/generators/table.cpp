#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <regex>

#include "common/counts.hpp"
#include "matrices/boxes.hpp"
#include "matrices/generators/generator.hpp"
#include "matrices/scramble.hpp"
#include "matrices/sort_rows.hpp"
#include "matrices/threads.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

enum class Coefficients { constant, symmetric, unsymmetric };

struct Kind {
  const char* name;
  std::unique_ptr<Generator> (*make)(const GeneratorSettings&);
  bool on_grid;
  Coefficients coefficients = Coefficients::constant;
};

constexpr std::array kKinds{Kind{"poisson7", make_poisson7, true},
                            Kind{"poisson27", make_poisson27, true},
                            Kind{"elasticity", make_elasticity, true},
                            Kind{"blocks", make_blocks, false, Coefficients::unsymmetric},
                            Kind{"mesh", make_mesh, false},
                            Kind{"powerlaw", make_powerlaw, false}};

struct Recipe {
  const Kind* kind;
  GeneratorSettings settings;
  Coefficients coefficients;
};

// Scaling rows and columns alike keeps a matrix symmetric, to the bit, and definite.
void vary_row(const Recipe& recipe, std::int64_t row, HostCsr& csr) {
  const std::uint64_t seed = recipe.settings.seed;
  const auto scale = [=](std::int64_t index) {
    return 0.75 + 0.5 * scrambled_fraction(index, 0, seed + 1);
  };
  const double row_scale = scale(row);
  for (auto entry = csr.offsets.back(); entry < csr.nonzeros(); ++entry) {
    const std::int64_t column = csr.columns[entry];
    csr.values[entry] *= row_scale * scale(column);
    if (recipe.coefficients == Coefficients::unsymmetric && column != row) {
      csr.values[entry] *= 0.75 + 0.25 * scrambled_fraction(row, column, seed + 2);
    }
  }
}

HostMatrix generate(const Recipe& recipe, const Loading& loading) {
  const auto generator = recipe.kind->make(recipe.settings);
  const MatrixShape shape = generator->shape();
  const auto size = static_cast<std::int64_t>(shape.rows);
  const Communicator& ranks = loading.ranks;
  std::optional<Boxes> boxes;
  if (const auto grid = generator->grid(); grid && loading.partition == Partition::boxes) {
    boxes.emplace(*grid, static_cast<int>(size / grid->points()), ranks.size());
  }
  const Layout rows =
      boxes ? boxes->layout(ranks.rank()) : Layout::even(size, ranks.size(), ranks.rank());

  HostMatrix matrix = empty_matrix(rows, rows);
  HostCsr& csr = matrix.local;
  // Room that stays untouched costs nothing; growing would hold the matrix twice.
  csr.reserve(rows.size(),
              std::llround(1.25 * shape.nonzeros / shape.rows * static_cast<double>(rows.size())));
  for (std::int64_t row = rows.first(); row < rows.end(); ++row) {
    generator->append_row(rows.natural(row), csr);
    if (recipe.coefficients != Coefficients::constant) vary_row(recipe, rows.natural(row), csr);
    csr.end_row();
    if (csr.row_count() % 65536 == 0)
      loading.progress(static_cast<double>(csr.row_count()) / static_cast<double>(rows.size()));
  }
  if (!boxes) return matrix;
  in_parallel(csr.nonzeros(), [&](std::int64_t entry) {
    csr.columns[entry] = boxes->renumbered(csr.columns[entry]);
  });
  sort_rows(csr);
  return matrix;
}

std::vector<std::string> split(const std::string& words, char separator) {
  return words | std::views::split(separator) | std::ranges::to<std::vector<std::string>>();
}

Grid parse_size(const Kind& kind, const std::string& size, std::int64_t copies) {
  std::vector<std::int64_t> sides;
  for (const auto& side : split(size, 'x')) sides.push_back(parse_count(side).value_or(0));
  if (std::ranges::contains(sides, 0) ||
      (sides.size() != 1 && (sides.size() != 3 || !kind.on_grid))) {
    throw InputError(kind.on_grid ? "the size must be N or NXxNYxNZ, in whole numbers from 1 up"
                                  : "the size must be a whole number of rows from 1 up");
  }
  if (kind.on_grid) sides.resize(3, sides[0]);
  sides.back() = multiplied_count(sides.back(), copies);
  sides.resize(3, 1);
  return {sides[0], sides[1], sides[2]};
}

void apply_option(const std::string& option, Recipe& recipe) {
  static const std::regex kSeed(R"(seed=(\d{1,18}))");
  std::smatch seed;
  if (option == "symmetric" || option == "unsymmetric") {
    recipe.coefficients =
        option == "symmetric" ? Coefficients::symmetric : Coefficients::unsymmetric;
  } else if ((option == "linear" || option == "quadratic") &&
             recipe.kind->make == make_elasticity) {
    recipe.settings.quadratic = option == "quadratic";
  } else if (std::regex_match(option, seed, kSeed)) {
    recipe.settings.seed = std::stoull(seed[1]) * 16;
    if (recipe.kind->on_grid && recipe.coefficients == Coefficients::constant)
      recipe.coefficients = Coefficients::symmetric;
  } else {
    throw InputError(
        std::format("unknown option '{}'; there are symmetric, unsymmetric, seed=K, and for "
                    "elasticity linear and quadratic",
                    option));
  }
}

MatrixSource open_kind(const Kind& kind, const std::vector<std::string>& parts,
                       std::int64_t copies) {
  Recipe recipe{&kind, {parse_size(kind, parts[1], copies)}, kind.coefficients};
  const Grid& size = recipe.settings.size;
  const bool is_cube = size.nx == size.ny && size.ny == size.nz;
  std::string name =
      std::format("{}:{}{}", kind.name, size.nx,
                  !kind.on_grid || is_cube ? "" : std::format("x{}x{}", size.ny, size.nz));
  for (auto option = parts.begin() + 2; option != parts.end(); ++option) {
    apply_option(*option, recipe);
    name += ":" + *option;
  }
  recipe.settings.symmetric = recipe.coefficients != Coefficients::unsymmetric;
  const auto generator = kind.make(recipe.settings);
  const auto read = [recipe](const Loading& loading) {
    HostMatrix matrix;
    loading.ranks.agree([&] { matrix = generate(recipe, loading); });
    return matrix;
  };
  return {name,
          false,
          generator->shape(),
          read,
          generator->grid(),
          kind.make == make_poisson7 && recipe.coefficients == Coefficients::constant};
}

}  // namespace

std::optional<MatrixSource> open_generator(const std::string& argument, std::int64_t copies) {
  const auto parts = split(argument, ':');
  for (const Kind& kind : kKinds) {
    if (parts.size() < 2 || parts[0] != kind.name) continue;
    try {
      return open_kind(kind, parts, copies);
    } catch (const InputError& error) {
      throw InputError(std::format("{}: {}", argument, error.what()));
    }
  }
  return std::nullopt;
}

std::string generator_names() {
  std::string names;
  for (const Kind& kind : kKinds)
    names += std::format("{}{}:N", names.empty() ? "" : ", ", kind.name);
  return names;
}

}  // namespace twoclock
