#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace twoclock {

// A file's content: as it is, decompressed, or the matrix inside an archive. Errors are
// InputErrors.
class Bytes {
 public:
  // A compressed file can go back this far for free; further means starting over.
  static constexpr std::int64_t kLookBack = 1 << 17;

  explicit Bytes(std::string name) : name_(std::move(name)) {}
  Bytes(const Bytes&) = delete;
  Bytes& operator=(const Bytes&) = delete;
  virtual ~Bytes() = default;

  const std::string& name() const { return name_; }
  // Returns fewer than `count` only at the end.
  virtual std::int64_t read(std::int64_t offset, char* to, std::int64_t count) = 0;
  // If that is known without reading it all.
  virtual std::optional<std::int64_t> size() const = 0;
  // Throws if a checksum shows that what was read is damaged.
  virtual void check_to_end() {}

  std::string text_at(std::int64_t offset, std::int64_t count) {
    std::string piece(count, '\0');
    piece.resize(read(offset, piece.data(), count));
    return piece;
  }

 private:
  std::string name_;
};

std::unique_ptr<Bytes> open_bytes(const std::string& path);
// Null if the archive has none of that name.
std::unique_ptr<Bytes> open_member_named(const std::string& path, const std::string& name);

}  // namespace twoclock
