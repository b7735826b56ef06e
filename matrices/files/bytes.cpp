#include "matrices/files/bytes.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <format>
#include <fstream>
#include <vector>

#include "matrices/files/archive.hpp"
#include "matrices/host_array.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {
namespace fs = std::filesystem;

class PlainBytes final : public Bytes {
 public:
  explicit PlainBytes(const std::string& path)
      : Bytes(path), file_(path, std::ios::binary | std::ios::ate), size_(file_.tellg()) {
    if (!file_) throw InputError(std::format("{}: {}", path, std::strerror(errno)));
  }

  std::int64_t read(std::int64_t offset, char* to, std::int64_t count) override {
    count = std::clamp<std::int64_t>(size_ - offset, 0, count);
    if (count > 0 && !file_.seekg(offset).read(to, count))
      throw InputError(std::format("{}: reading failed at byte {}", name(), offset));
    return count;
  }
  std::optional<std::int64_t> size() const override { return size_; }

 private:
  std::ifstream file_;
  std::int64_t size_;
};

class PackedBytes final : public Bytes {
 public:
  PackedBytes(const std::string& path, const std::string& name, int member,
              std::optional<std::int64_t> size)
      : Bytes(name), path_(path), member_(member), size_(size) {}

  std::int64_t read(std::int64_t offset, char* to, std::int64_t count) override {
    if (!archive_ || offset < start_) rewind();
    std::int64_t done = 0;
    while (done < count) {
      const std::int64_t within = offset + done - start_;
      if (within >= std::ssize(window_)) {
        if (!advance()) break;
        continue;
      }
      const std::int64_t part = std::min(count - done, std::ssize(window_) - within);
      std::memcpy(to + done, window_.data() + within, part);
      done += part;
    }
    return done;
  }
  std::optional<std::int64_t> size() const override { return size_; }

  void check_to_end() override {
    if (!archive_) rewind();
    archive_->check_to_end();
    archive_.reset();
  }

 private:
  void rewind() {
    archive_.emplace(path_);
    for (int member = 0; member <= member_; ++member) archive_->next();
    start_ = 0;
    window_.clear();
  }

  bool advance() {
    constexpr std::int64_t kStep = 1 << 21;
    const std::int64_t dropped = std::max<std::int64_t>(std::ssize(window_) - kLookBack, 0);
    window_.erase(window_.begin(), window_.begin() + dropped);
    start_ += dropped;
    const std::int64_t kept = std::ssize(window_);
    window_.resize(kept + kStep);
    window_.resize(kept + archive_->read(window_.data() + kept, kStep));
    if (std::ssize(window_) == kept) size_ = start_ + kept;
    return std::ssize(window_) > kept;
  }

  std::string path_;
  int member_;
  std::optional<std::int64_t> size_;
  std::optional<Archive> archive_;
  std::int64_t start_ = 0;
  HostArray<char> window_;
};

constexpr std::array<std::string_view, 8> kMatrixEndings{".mtx", ".rb",  ".hb",  ".rua",
                                                         ".rsa", ".rra", ".pua", ".psa"};

// SuiteSparse's NAME.tar.gz holds NAME/NAME.mtx, beside right-hand sides such as NAME/NAME_b.mtx.
// The folder still tells which is meant after a browser has renamed the download.
std::unique_ptr<Bytes> open_member(const std::string& path, Archive& archive,
                                   std::optional<ArchiveMember> entry) {
  const std::string file_name = fs::path(path).filename();
  std::vector<std::unique_ptr<Bytes>> others;
  for (int index = 0; entry; entry = archive.next(), ++index) {
    const fs::path member = entry->name;
    const std::string stem = member.stem();
    if (!std::ranges::contains(kMatrixEndings, member.extension().string()) ||
        stem.starts_with("._"))
      continue;
    others.push_back(std::make_unique<PackedBytes>(
        path, std::format("{}({})", path, member.string()), index, entry->size));
    if (file_name.starts_with(stem + ".") || member.parent_path().filename() == stem)
      return std::move(others.back());
  }
  if (others.size() == 1) return std::move(others.front());
  throw InputError(std::format(
      "{}: {}", path,
      others.empty()
          ? "no Matrix Market file (.mtx) or Rutherford-Boeing file (.rb) is in this archive"
          : "none of its .mtx files is named like the archive; unpack the one you mean"));
}

}  // namespace

std::unique_ptr<Bytes> open_member_named(const std::string& path, const std::string& name) {
  Archive archive(path);
  for (int index = 0; const auto member = archive.next(); ++index) {
    if (member->name == name)
      return std::make_unique<PackedBytes>(path, std::format("{}({})", path, name), index,
                                           member->size);
  }
  return nullptr;
}

std::unique_ptr<Bytes> open_bytes(const std::string& path) {
  auto plain = std::make_unique<PlainBytes>(path);
  if (plain->size() == 0) throw InputError(std::format("{}: the file is empty", path));
  Archive archive(path);
  const auto first = archive.next();
  if (archive.has_members()) return open_member(path, archive, first);
  if (archive.is_compressed()) return std::make_unique<PackedBytes>(path, path, 0, std::nullopt);
  return plain;
}

}  // namespace twoclock
