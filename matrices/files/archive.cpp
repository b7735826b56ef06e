#include "matrices/files/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <clocale>
#include <format>
#include <vector>

#include "parallel/errors.hpp"

namespace twoclock {
namespace {

constexpr int kBlockBytes = 1 << 18;

[[noreturn]] void refuse(const std::string& path, const char* cause) {
  throw InputError(std::format("{}: the file is damaged or cut short: {}", path,
                               cause != nullptr ? cause : "it cannot be unpacked"));
}

std::int64_t checked(std::int64_t status, archive* reader, const std::string& path) {
  if (status < 0) refuse(path, archive_error_string(reader));
  return status;
}

// libarchive gives up on a member whose name the thread's locale cannot spell.
class Utf8Names {
 public:
  Utf8Names() : earlier_(uselocale(utf8())) {}
  ~Utf8Names() { uselocale(earlier_); }
  Utf8Names(const Utf8Names&) = delete;
  Utf8Names& operator=(const Utf8Names&) = delete;

 private:
  static locale_t utf8() {
    static auto* const locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return locale;
  }
  locale_t earlier_;
};

}  // namespace

// libarchive does not check gzip's CRC, so zlib reads the file first. It passes other files
// through.
class Archive::Decompressed {
 public:
  explicit Decompressed(const std::string& path)
      : file_(gzopen(path.c_str(), "rb"), gzclose),
        filters_(archive_read_new(), archive_read_free) {
    if (!file_) refuse(path, nullptr);
    for (auto* support : {archive_read_support_filter_bzip2, archive_read_support_filter_xz,
                          archive_read_support_filter_zstd, archive_read_support_format_raw})
      support(filters_.get());
    checked(archive_read_open(filters_.get(), this, nullptr, read_file, nullptr), filters_.get(),
            path);
    archive_entry* whole = nullptr;
    checked(archive_read_next_header(filters_.get(), &whole), filters_.get(), path);
  }

  bool is_compressed() const {
    return gzdirect(file_.get()) == 0 ||
           archive_filter_code(filters_.get(), 0) != ARCHIVE_FILTER_NONE;
  }

  // As libarchive's callbacks do: the next block's size, or an error that is noted in `reader`.
  static la_ssize_t read_block(archive* reader, void* self, const void** block) {
    archive* filters = static_cast<Decompressed*>(self)->filters_.get();
    std::size_t size = 0;
    la_int64_t offset = 0;
    if (archive_read_data_block(filters, block, &size, &offset) >= 0)
      return static_cast<la_ssize_t>(size);
    archive_copy_error(reader, filters);
    return ARCHIVE_FATAL;
  }

 private:
  static la_ssize_t read_file(archive* reader, void* self, const void** block) {
    auto& stream = *static_cast<Decompressed*>(self);
    *block = stream.buffer_.data();
    const int size = gzread(stream.file_.get(), stream.buffer_.data(), kBlockBytes);
    int status = Z_OK;
    gzerror(stream.file_.get(), &status);
    if (status == Z_OK) return size;
    archive_set_error(reader, EILSEQ, "%s",
                      status == Z_BUF_ERROR ? "it ends early" : "gzip's check fails");
    return ARCHIVE_FATAL;
  }

  std::vector<char> buffer_ = std::vector<char>(kBlockBytes);
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::unique_ptr<archive, int (*)(archive*)> filters_;
};

Archive::Archive(const std::string& path)
    : path_(path),
      stream_(std::make_unique<Decompressed>(path)),
      members_(archive_read_new(), archive_read_free) {
  archive* reader = members_.get();
  for (auto* support : {archive_read_support_format_tar, archive_read_support_format_zip,
                        archive_read_support_format_raw})
    support(reader);
  // A zip file's index is at its end, which a stream cannot seek.
  checked(is_compressed()
              ? archive_read_open(reader, stream_.get(), nullptr, Decompressed::read_block, nullptr)
              : archive_read_open_filename(reader, path.c_str(), kBlockBytes),
          reader, path);
}

Archive::~Archive() = default;

std::optional<ArchiveMember> Archive::next() {
  const Utf8Names utf8;
  archive_entry* entry = nullptr;
  if (checked(archive_read_next_header(members_.get(), &entry), members_.get(), path_) ==
      ARCHIVE_EOF)
    return std::nullopt;
  const char* name = archive_entry_pathname(entry);
  return ArchiveMember{name != nullptr ? name : "", archive_entry_size_is_set(entry) != 0
                                                        ? std::optional(archive_entry_size(entry))
                                                        : std::nullopt};
}

std::int64_t Archive::read(char* to, std::int64_t count) {
  return checked(archive_read_data(members_.get(), to, count), members_.get(), path_);
}

void Archive::check_to_end() {
  std::vector<char> ignored(kBlockBytes);
  while (read(ignored.data(), kBlockBytes) > 0) {
  }
  const void* block = nullptr;
  while (is_compressed() && checked(Decompressed::read_block(members_.get(), stream_.get(), &block),
                                    members_.get(), path_) > 0) {
  }
}

bool Archive::has_members() const { return archive_format(members_.get()) != ARCHIVE_FORMAT_RAW; }

bool Archive::is_compressed() const { return stream_->is_compressed(); }

}  // namespace twoclock
