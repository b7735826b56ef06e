#pragma once

#include <filesystem>
#include <string>

namespace twoclock {

// A file that holds either its old content or its new one, whenever the process is killed.
class AtomicFile {
 public:
  // Throws InputError if the path cannot be written. An existing file is left as it is.
  explicit AtomicFile(const std::string& path);

  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void replace(const std::string& content) const;

  // For content that others write: returns the path of an empty file, which publishing moves into
  // place.
  std::string start_draft() const;
  void publish_draft() const;

 private:
  void write_draft(const std::string& content) const;
  [[noreturn]] void fail(const std::string& cause) const;

  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
};

}  // namespace twoclock
