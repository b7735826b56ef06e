#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

struct archive;

namespace twoclock {

struct ArchiveMember {
  std::string name;
  std::optional<std::int64_t> size;
};

// A file, with any compression taken off, as a series of members. What is no archive has one.
// Damage is an InputError.
class Archive {
 public:
  explicit Archive(const std::string& path);
  ~Archive();
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;

  std::optional<ArchiveMember> next();
  std::int64_t read(char* to, std::int64_t count);
  // Checksums come after the data, so this reads the rest of the member and of the file.
  void check_to_end();

  // Known after the first `next`.
  bool has_members() const;
  bool is_compressed() const;

 private:
  class Decompressed;
  std::string path_;
  std::unique_ptr<Decompressed> stream_;
  std::unique_ptr<archive, int (*)(archive*)> members_;
};

}  // namespace twoclock
