#pragma once

// Reads the output of PETSc's -log_view, in any of its forms.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/record.hpp"

namespace twoclock {

inline constexpr const char* kMainStage = "Main Stage";

struct LogEvent {
  std::string name;
  std::string stage;
  // A flame graph has none.
  std::optional<std::int64_t> count;
  std::optional<double> total_mflops;
  LoggedRow row;
};

struct PetscLog {
  std::optional<int> ranks;
  std::string host;
  std::string version;
  std::optional<int> scalar_bytes;
  std::optional<int> index_bytes;
  bool debug = false;
  LogSummary summary;
  std::vector<LogEvent> events;
  // "line N: cause"
  std::vector<std::string> unread_rows;
};

// One for each run in the content; none if it holds no log. Throws InputError.
std::vector<PetscLog> read_petsc_logs(std::string_view content);

// Text may be a job's output or a mail. Rows without a summary make a log too.
std::vector<PetscLog> read_text_logs(std::string_view content);
// These give nothing for content of another form.
std::optional<PetscLog> read_xml_log(std::string_view content);
std::optional<PetscLog> read_flame_graph(std::string_view content);
std::optional<PetscLog> read_csv_log(std::string_view content);

}  // namespace twoclock
