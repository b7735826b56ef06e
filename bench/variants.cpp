#include "bench/variants.hpp"

#include <array>
#include <format>

#include "matrices/block_size.hpp"
#include "matrices/symmetry.hpp"

namespace twoclock {
namespace {

struct Suggestion {
  const char* options;
  std::optional<bool> for_symmetric;
  double most_rows = HUGE_VAL;
};

constexpr std::array kSuggestions{
    Suggestion{"-ksp_type cg -pc_type jacobi", true},
    Suggestion{"-ksp_type cg -pc_type bjacobi -sub_pc_type icc", true},
    Suggestion{"-ksp_type cg -pc_type gamg", true}, Suggestion{"-ksp_type cg -pc_type hypre", true},
    // PETSc's default, which also serves an indefinite matrix.
    Suggestion{"-ksp_type gmres -pc_type bjacobi", std::nullopt},
    Suggestion{"-ksp_type bcgs -pc_type jacobi", false},
    Suggestion{"-ksp_type bcgs -pc_type bjacobi", false},
    Suggestion{"-ksp_type gmres -pc_type gamg", false},
    Suggestion{"-ksp_type gmres -pc_type hypre", false},
    // The factors of a larger matrix from three dimensions can take minutes.
    Suggestion{"-ksp_type preonly -pc_type lu", std::nullopt, 20'000}};

std::vector<Suggestion> solvers_for(const Case& planned, const Options& options) {
  std::vector<Suggestion> solvers;
  solvers.reserve(options.solvers.size());
  for (const std::string& given : options.solvers) solvers.push_back({given.c_str(), std::nullopt});
  if (!solvers.empty()) return solvers;
  std::ranges::copy_if(kSuggestions, std::back_inserter(solvers), [&](const Suggestion& one) {
    return planned.source->matrix.shape.rows <= one.most_rows;
  });
  return solvers;
}

// Most preconditioners take only AIJ, and multigrid's transfers are not square.
std::vector<std::string> formats_for(const std::string& op, const Options& options) {
  using Formats = std::vector<std::string>;
  if (!options.mat_types.empty()) return options.mat_types;
  if (op == kKsp || op == "MG" || options.petsc_options.contains("-mat_type")) return {"aij"};
  // PETSc 3.18 and 3.26 get this product with SELL wrong, unless the rows fill whole slices.
  if (op == "MatMultTranspose")
    return backend_is_gpu() ? Formats{"aij"} : Formats{"aij", "baij", "sbaij"};
  if (backend_is_gpu()) return {"aij", "sell" + backend_name()};
  return {"aij", "baij", "sbaij", "sell"};
}

// cuSPARSE's other formats have never run on a GPU, and a library's error ends the launch. So they
// must be asked for.
std::vector<VendorFormat> vendor_formats_for(const Options& options) {
  if (!options.vendor_formats.empty()) return options.vendor_formats;
  if (backend_is_gpu()) return {VendorFormat::csr};
  return {VendorFormat::csr, VendorFormat::bsr};
}

bool lacks_a_diagonal_entry(const HostMatrix& matrix, const Communicator& ranks) {
  bool lacks = false;
  for (auto row = matrix.rows.first(); row < matrix.rows.end() && !lacks; ++row)
    lacks = matrix.at(row, row) == 0;
  return ranks.any(lacks);
}

}  // namespace

std::vector<Case> variants_of(const Case& planned, const Options& options) {
  std::vector<Case> cases{planned};
  const auto vary = [&](const auto& values, const auto& set) {
    std::vector<Case> varied;
    for (const Case& one : cases) {
      for (const auto& value : values) set(varied.emplace_back(one), value);
    }
    cases = varied;
  };
  const std::string& op = planned.result.op;
  if (op == "CGFused")
    vary(options.launches,
         [](Case& one, Queueing launch) { one.result.launch = one.parameters.launch = launch; });
  if (op == "MG" && !options.parameters.coarse_ranks.empty()) {
    vary(options.coarse_placements, [](Case& one, const std::string& placement) {
      one.parameters.spread_coarse_ranks = placement == "spread";
      one.result.solve_settings.coarse_placement = placement;
    });
  }
  if (planned.implementation->make == make_vendor && planned.operation->footprint.matrices > 0) {
    vary(vendor_formats_for(options), [&](Case& one, VendorFormat format) {
      if (format == VendorFormat::csr) return;
      one.result.mat_type = name_of(format);
      one.is_a_suggestion = options.vendor_formats.empty();
    });
  }
  if (planned.implementation->make != make_petsc || planned.operation->footprint.matrices == 0)
    return cases;
  if (op == kKsp) {
    vary(solvers_for(planned, options), [&](Case& one, const Suggestion& solver) {
      one.result.solver = solver.options;
      one.for_symmetric = solver.for_symmetric;
      // One that suits any matrix always shows, also to say why none can run.
      one.is_a_suggestion =
          options.solvers.empty() && (solver.for_symmetric || solver.most_rows < HUGE_VAL);
    });
  }
  vary(formats_for(op, options), [&](Case& one, const std::string& format) {
    if (format == "aij") return;
    one.result.mat_type = format;
    one.is_a_suggestion = one.is_a_suggestion || options.mat_types.empty();
  });
  return cases;
}

void fit_to_matrix(Case& planned, const HostMatrix& matrix, const Options& options,
                   const Communicator& ranks) {
  if (planned.implementation->make == make_vendor &&
      planned.result.mat_type == name_of(VendorFormat::bsr)) {
    planned.block_size = natural_block_size(matrix, ranks);
    if (planned.block_size == 1) throw Unsupported("the matrix has no blocks");
  }
  if (planned.implementation->make != make_petsc || planned.operation->footprint.matrices == 0)
    return;
  if (planned.for_symmetric && planned.for_symmetric != asymmetry_of(matrix, ranks).empty())
    throw Unsupported("this solver is for another kind of matrix");
  const std::string format = planned.result.mat_type.value_or("") + " " + options.petsc_options +
                             " " + planned.result.solver.value_or("");
  const bool has_blocks = format.contains("baij");
  const std::int64_t rows = matrix.rows.global_size();
  if (has_blocks && (rows != matrix.columns.global_size() || planned.result.op == "MG"))
    throw Unsupported("a format with blocks needs square matrices");
  if (format.contains("sbaij")) {
    if (const std::string why = asymmetry_of(matrix, ranks, 0); !why.empty())
      throw Unsupported("sbaij needs an exactly symmetric matrix: " + why);
    if (lacks_a_diagonal_entry(matrix, ranks))
      throw Unsupported("sbaij needs every diagonal entry");
  }
  if (!has_blocks && planned.result.op != kKsp) return;
  planned.block_size = options.block_size ? *options.block_size
                       : has_blocks       ? natural_block_size(matrix, ranks)
                                          : 1;
  if (rows % planned.block_size != 0 || rows != matrix.columns.global_size())
    throw Unsupported(
        std::format("it needs a square matrix whose rows are a multiple of the block size, {}",
                    planned.block_size));
  if (planned.is_a_suggestion && options.mat_types.empty() && planned.result.mat_type == "baij" &&
      planned.block_size == 1)
    throw Unsupported("the matrix has no blocks");
}

}  // namespace twoclock
