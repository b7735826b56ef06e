#pragma once

#include <filesystem>
#include <string>

namespace twoclock {

// Each kind is recognised in its own way as one that twoclock wrote.
enum class Output { result, benchmark_report, matrix };

// Every file that the programs write. It holds either its old content or its new one, whenever the
// process is killed, and keeps its permissions.
class OutputFile {
 public:
  // Throws InputError if the path cannot be written, or if it holds something that twoclock did not
  // write and `force` is false. An existing file is left as it is.
  OutputFile(const std::string& path, Output kind, bool force);

  void replace(const std::string& content) const;
  // For a run that is still going. If there is an earlier file, that stays until `replace`, and the
  // content goes to NAME.partial.EXTENSION beside it.
  void keep_unfinished(const std::string& content) const;

  // For content that others write: returns the path of an empty file, which publishing moves into
  // place.
  std::string start_draft() const;
  void publish_draft() const;

  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

 private:
  void write_draft(const std::string& content) const;
  void move_draft_to(const std::filesystem::path& path) const;
  [[noreturn]] void fail(const std::string& cause) const;

  std::string name_;
  Output kind_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  std::filesystem::path unfinished_;
};

}  // namespace twoclock
