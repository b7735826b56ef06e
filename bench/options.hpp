#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <set>
#include <string>
#include <vector>

#include "kernels/operations/operation.hpp"

namespace twoclock {

// Google Benchmark's own flags, under their own names.
struct LibraryOptions {
  std::string filter = ".";
  std::string format = "table";
  std::string out;
  std::string out_format = "json";
  int repetitions = 1;
  double min_time_s = 0.02;
};

// Names are checked and spelt as in the tables. An empty list means the default.
struct Options {
  std::vector<std::string> operations;
  std::vector<std::string> implementations;
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> messages;
  std::vector<std::string> matrices;
  std::vector<Transport> halos;
  std::vector<Precision> precisions{Precision::double_};
  std::vector<int> index_bits{32};
  std::vector<Cache> caches{Cache::warm};
  std::vector<Partition> partitions{Partition::rows};
  std::vector<Queueing> launches{Queueing::stream};
  std::vector<std::string> coarse_placements{"compact"};
  std::vector<VendorFormat> vendor_formats;
  std::vector<std::string> mat_types;
  std::vector<std::string> solvers;
  std::string rhs;
  std::string near_null_space;
  std::optional<int> block_size;
  // What KSP's solvers are ranked by: --rtol, or else the least -ksp_rtol, or else PETSc's default.
  double true_residual_goal = 1e-5;
  FileOptions files;
  std::string size_per = "run";
  std::string save_matrix;
  Parameters parameters;
  std::string petsc_options;
  std::optional<int> suite_devices;
  bool verbose = false;
  bool log_view = false;
  bool assume_gpu_aware_mpi = false;
  std::optional<int> threads;
  double max_time_s = 0.3;
  std::string machine;
  std::string json;
  bool force = false;
  bool list = false;
  bool check_clocks = false;
  LibraryOptions library;
  // scripts/sweep gives every point the suite's size, whether or not it runs the suite.
  bool in_sweep = false;
  // The names of the options on the command line.
  std::set<std::string> given;
};

// Returns nothing after printing the help or the version. Throws InputError.
std::optional<Options> parse_options(int argc, const char* const* argv, std::ostream& out);

}  // namespace twoclock
