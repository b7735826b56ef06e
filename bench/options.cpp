#include "bench/options.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <format>
#include <regex>
#include <sstream>

#include "bench/build_info.hpp"
#include "bench/idle_options.hpp"
#include "common/counts.hpp"
#include "kernels/implementations/implementations.hpp"
#include "kernels/operations/operations.hpp"
#include "matrices/files/hypre_ij.hpp"
#include "matrices/generators/generator.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

constexpr const char* kExamples = R"(
Examples:
  twoclock
  twoclock --matrix A.mtx --verbose
  twoclock --op KSP --matrix A.petsc --solver "-ksp_type cg -pc_type gamg"
  twoclock --op dot,axpy --n 1e4,1e6 --precision double,single
  mpiexec -n 2 twoclock --op MatMult --matrix poisson27:64 --halo staged,gpu-aware)";

// Accepts any letter case, and a name without its "Vec".
CLI::Validator one_of(const std::vector<std::string>& names) {
  const auto choices = CLI::detail::join(names, ", ");
  return {[=](std::string& given) -> std::string {
            for (const auto& name : names) {
              const auto wanted = CLI::ignore_case(name);
              if (wanted == CLI::ignore_case(given) || wanted == "vec" + CLI::ignore_case(given)) {
                given = name;
                return {};
              }
            }
            return std::format("unknown name '{}'; choose from {}", given, choices);
          },
          ""};
}

template <class Table>
std::vector<std::string> names_in(const Table& table) {
  std::vector<std::string> names;
  names.reserve(table.size());
  for (const auto& row : table) names.emplace_back(row.name);
  return names;
}

template <class Table>
std::string help_for(const char* title, const Table& table) {
  std::string help = std::format("{}:\n", title);
  for (const auto& row : table) help += std::format("  {:28}{}\n", row.name, row.summary);
  return help;
}

CLI::Validator whole_count() {
  return {[](std::string& given) -> std::string {
            const auto count = parse_count(given);
            if (!count) return count.error();
            given = std::to_string(*count);
            return {};
          },
          ""};
}

template <class T>
CLI::Option* add_list(CLI::App& app, const char* name, std::vector<T>& values,
                      const std::string& help) {
  return app.add_option(name, values, help)->delimiter(',')->type_name("LIST");
}

template <class T>
void drop_repeats(std::vector<T>& values) {
  for (auto value = values.begin(); value != values.end(); ++value) {
    values.erase(std::remove(value + 1, values.end(), *value), values.end());
  }
}

template <Setting T>
void add_settings(CLI::App& app, const char* name, std::vector<T>& settings,
                  const std::string& help) {
  const auto store = [&settings](const std::vector<std::string>& given) {
    settings.clear();
    for (const auto& word : given) settings.push_back(setting_named<T>(word).value());
    drop_repeats(settings);
  };
  app.add_option_function<std::vector<std::string>>(name, store, help)
      ->delimiter(',')
      ->type_name("LIST")
      ->transform(one_of({std::from_range, names_of(T{})}));
}

template <Setting T>
void add_setting(CLI::App& app, const char* name, std::optional<T>& setting,
                 const std::string& help) {
  app.add_option_function<std::string>(
         name, [&setting](const std::string& word) { setting = setting_named<T>(word); }, help)
      ->transform(one_of({std::from_range, names_of(T{})}));
}

void add_case_options(CLI::App& app, Options& options) {
  add_list(app, "--op", options.operations, "Operations, as below")
      ->transform(one_of(names_in(operations())));
  add_list(app, "--impl", options.implementations, "Implementations, as below")
      ->transform(one_of(names_in(implementations())));
  add_list(app, "--n", options.sizes, "Global vector sizes, such as 4096,1e6,64M")
      ->transform(whole_count());
  app.add_option(
      "--matrix", options.matrices,
      std::format(
          "A Matrix Market, PETSc, Rutherford-Boeing, .npz or hypre IJ file, or {}; repeatable",
          generator_names()));
  add_setting(app, "--scalars", options.files.scalars,
              "In a PETSc file, where its size does not tell: double, single");
  add_setting(app, "--triangle", options.files.triangle,
              "For a PETSc file with only an upper triangle: mirror, as-stored");
  add_list(app, "--message", options.messages, "Entries in each rank's message, for VecScatter")
      ->transform(whole_count());
  add_settings(app, "--halo", options.halos,
               "staged (default on a GPU), gpu-aware; on a CPU mpi (default), shared-memory "
               "(default for tuned)");
  add_settings(app, "--precision", options.precisions, "double (default), single");
  add_list(app, "--index", options.index_bits, "Index bits: 32 (default), 64")
      ->transform(one_of({"32", "64"}));
  add_settings(app, "--cache", options.caches, "warm (default), cold (emptied before each call)");
  add_settings(app, "--partition", options.partitions,
               "rows (PETSc's equal blocks; default), nonzeros, boxes (for grids)");
  add_settings(app, "--launch", options.launches,
               "For CGFused on one GPU: stream (default), graph");
  add_settings(app, "--vendor-format", options.vendor_formats,
               "For --impl vendor: csr (default), bsr (default too with MKL), sell");
  app.add_option("--size-per", options.size_per,
                 "What --n and a generator's size are for: run (default), gpu (or CPU node), rank")
      ->transform(one_of({"run", "gpu", "rank"}));
  app.add_option("--save-matrix", options.save_matrix,
                 "Write the matrix to this file as PETSc binary, and stop");
}

CLI::Validator between(double least, double most) {
  return CLI::Range(least, most).description("");
}

void add_operation_options(CLI::App& app, Options& options) {
  Parameters& parameters = options.parameters;
  const auto add = [&](const char* name, auto& value, const char* help) {
    return app.add_option(name, value, help)->group("Operations' options");
  };
  add("--vectors", parameters.vectors, "Vectors in VecMDot and VecMAXPY (8)")
      ->check(between(1, kMostVectors));
  auto* iterations = add("--iterations", parameters.iterations, "Iterations in a solve (50; MG 10)")
                         ->transform(whole_count())
                         ->check(between(1, 1e5));
  add("--rtol", parameters.rtol, "Solve until the residual norm has fallen by this factor")
      ->check(between(1e-30, 0.999))
      ->excludes(iterations);
  add("--levels", parameters.levels, "MG's levels (down to one point)")->check(between(1, 64));
  add("--coarse-ranks", parameters.coarse_ranks,
      "Ranks on each coarser level; the last holds for the rest (all)")
      ->delimiter(',')
      ->type_name("LIST")
      ->check(between(1, 1e9));
  add_list(app, "--coarse-placement", options.coarse_placements,
           "compact (the first ranks; default), spread (evenly over all)")
      ->group("Operations' options")
      ->transform(one_of({"compact", "spread"}));
}

// PETSc would pass over a word that belongs to no option.
CLI::Validator petsc_words() {
  return {[](std::string& given) -> std::string {
            std::vector<std::string> words;
            std::istringstream in(given);
            bool takes_value = false;
            for (std::string word; in >> word; words.push_back(word)) {
              const bool is_name = word.size() > 1 && word[0] == '-' &&
                                   std::isalpha(static_cast<unsigned char>(word[1])) != 0;
              if (!is_name && !takes_value)
                return std::format("'{}' is neither an option of PETSc's nor its value", word);
              takes_value = is_name;
            }
            given = CLI::detail::join(words, " ");
            return words.empty() ? "give PETSc's options, such as \"-ksp_type cg -pc_type gamg\""
                                 : "";
          },
          ""};
}

void add_petsc_options(CLI::App& app, Options& options) {
  const auto add = [&](const char* name, auto& value, const char* help) {
    return app.add_option(name, value, help)->group("PETSc");
  };
  add("--solver", options.solvers,
      "Options for --op KSP, such as \"-ksp_type cg -pc_type gamg\"; repeatable (a list that suits "
      "the matrix)")
      ->allow_extra_args(false)
      ->transform(petsc_words());
  add("--rhs", options.rhs,
      "KSP's right-hand side: the first vector in a PETSc file, or a Matrix Market column (A times "
      "ones)");
  add("--near-null-space", options.near_null_space, "For KSP: a file of vectors, as for --rhs");
  add("--block-size", options.block_size,
      "Unknowns of one node, for KSP (1) and for baij and sbaij (found in the matrix)")
      ->check(between(1, 1000));
  add_list(app, "--mat-type", options.mat_types,
           "aij, baij, sbaij, sell, or another of PETSc's (all that apply; for KSP aij)")
      ->group("PETSc");
  add("--petsc-options", options.petsc_options,
      "For all its cases, such as \"-vec_type kokkos -mat_type aijkokkos\"");
}

double goal_of(const Options& options) {
  static const std::regex kTolerance(R"((?:^| )-ksp_rtol (\S+))");
  std::optional<double> least;
  for (const std::string& solver : options.solvers) {
    std::smatch words;
    double given = 0;
    if (std::regex_search(solver, words, kTolerance) &&
        CLI::detail::lexical_cast(words.str(1), given) && given > 0)
      least = std::min(given, least.value_or(given));
  }
  return options.parameters.rtol.value_or(least.value_or(options.true_residual_goal));
}

void add_library_options(CLI::App& app, LibraryOptions& library) {
  const auto add = [&](const char* name, auto& value, const char* help) {
    return app.add_option(name, value, help)->group("Google Benchmark");
  };
  add("--benchmark_filter", library.filter, "Run the cases whose names match this expression");
  add("--benchmark_out", library.out, "Also write its own report to this file");
  add("--benchmark_out_format", library.out_format, "json (default), console")
      ->transform(one_of({"json", "console"}));
  add("--benchmark_format", library.format, "json or console, in place of the table")
      ->transform(one_of({"json", "console"}));
  add("--benchmark_repetitions", library.repetitions, "Rounds of samples for each case")
      ->check(between(1, 1000));
  add("--benchmark_min_time", library.min_time_s, "Least timed seconds in a round (0.02)")
      ->transform(between(1e-9, 1e6))
      ->transform(CLI::AsNumberWithUnit(std::map<std::string, double>{{"s", 1}}).description(""));
}

}  // namespace

std::optional<Options> parse_options(int argc, const char* const* argv, std::ostream& out) {
  Options options;
  CLI::App app(
      "Times the operations inside sparse solvers by the device's clock and the host's.\n"
      "Without --n, --matrix or --message it runs the default suite.",
      "twoclock");
  app.set_version_flag("--version", std::format("twoclock {} ({})", kVersion, backend_name()));
  add_case_options(app, options);
  app.add_option("--threads", options.threads,
                 "Threads per rank, on a GPU for set-up only (default: its share of its cores)")
      ->check(between(1, 4096));
  app.add_flag("--assume-gpu-aware-mpi", options.assume_gpu_aware_mpi,
               "Trust an MPI that does not say whether it takes device pointers");
  app.add_option("--max-time", options.max_time_s, "Seconds of sampling for each case (0.3)")
      ->check(between(1e-6, 1e6));
  app.add_option("--machine", options.machine,
                 "The machine's name in the result (default: the host's)");
  app.add_option("--json", options.json, "The result file (default: a new name in this folder)");
  app.add_flag("--force", options.force, "Replace an output file that twoclock did not write");
  app.add_flag("--in-sweep", options.in_sweep)->group("");
  app.add_flag("--list,--benchmark_list_tests", options.list, "Show what would run");
  app.add_flag("--check-clocks", options.check_clocks, "Time kernels of known length instead");
  app.add_option("--suite-devices", options.suite_devices,
                 "Size the default suite for this many GPUs or nodes (those in use)")
      ->check(between(1, 1e6));
  app.add_flag("--verbose", options.verbose,
               "Print every table and finding, and a line for each case");
  app.add_flag("--log-view", options.log_view,
               "Also print the events in the table of PETSc's -log_view");
  add_operation_options(app, options);
  add_petsc_options(app, options);
  add_library_options(app, options.library);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    // As a footer, these tables would lose their columns: CLI11 reflows it.
    out << app.help() << help_for("Operations", operations()) << '\n'
        << help_for("Implementations", implementations()) << kExamples << '\n';
    return std::nullopt;
  } catch (const CLI::Success& request) {
    app.exit(request, out);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    // CLI11 may begin with the program's name, which main adds too.
    const std::string name = app.get_name() + ": ";
    std::string_view cause = error.what();
    if (cause.starts_with(name)) cause.remove_prefix(name.size());
    throw InputError(std::format("{} (see --help)", cause));
  }

  for (const CLI::Option* option : app.parse_order()) options.given.insert(option->get_name());
  refuse_clashing_options(options);
  // A shell pattern names all of hypre's files for one matrix.
  for (std::string& matrix : options.matrices) matrix = hypre_prefix_of(matrix).value_or(matrix);
  for (auto* names : {&options.operations, &options.implementations, &options.matrices,
                      &options.solvers, &options.mat_types, &options.coarse_placements})
    drop_repeats(*names);
  options.true_residual_goal = goal_of(options);
  if (options.operations.empty() && !options.solvers.empty()) options.operations = {kKsp};
  // Without copies, MPI gets the buffers themselves. Either name is taken for that.
  std::ranges::replace(options.halos, backend_is_gpu() ? Transport::mpi : Transport::gpu_aware,
                       backend_is_gpu() ? Transport::gpu_aware : Transport::mpi);
  drop_repeats(options.halos);
  drop_repeats(options.sizes);
  drop_repeats(options.messages);
  drop_repeats(options.index_bits);
  return options;
}

}  // namespace twoclock
