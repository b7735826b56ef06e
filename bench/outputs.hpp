#pragma once

#include <optional>
#include <string>

#include "bench/google_benchmark.hpp"
#include "harness/output_file.hpp"
#include "harness/record_json.hpp"

namespace twoclock {

// The files of a run. Only the first rank touches them; all ranks learn of a failure.
class Outputs {
 public:
  // Collective; throws InputError if a path cannot be written.
  Outputs(const Options& options, const Context& context, Communicator ranks);

  // Derives the first rank's gains and findings, and replaces the files. Collective; throws
  // InputError.
  void update(Record& record, const GoogleBenchmark& library);
  const std::string& json_path() const { return json_path_; }

 private:
  Communicator ranks_;
  std::string json_path_;
  std::string library_format_;
  RecordWriter writer_;
  std::optional<OutputFile> json_;
  std::optional<OutputFile> library_report_;
};

}  // namespace twoclock
