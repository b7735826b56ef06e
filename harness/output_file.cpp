#include "harness/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <format>
#include <fstream>
#include <memory>
#include <tuple>

#include "harness/record_json.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {
namespace fs = std::filesystem;

// PETSc's format has no room for a signature, so a saved matrix gets an attribute. Its value shows
// whether another program has written to the file since.
constexpr const char* kStampName = "user.twoclock";

std::string stamp_for(const fs::path& path) {
  return std::format("{} {}", fs::file_size(path),
                     fs::last_write_time(path).time_since_epoch().count());
}

bool holds_something(const fs::path& path) {
  std::error_code error;
  return fs::file_size(path, error) > 0 && !error;
}

bool is_ours(const fs::path& path, Output kind) {
  std::ifstream file(path, std::ios::binary);
  if (kind == Output::result) return is_result_file(file);
  std::string start(512, '\0');
  if (kind == Output::matrix) {
    getxattr(path.c_str(), kStampName, start.data(), start.size());
    return start.starts_with(stamp_for(path) + '\0');
  }
  file.read(start.data(), std::ssize(start));
  return start.contains(R"("executable": "twoclock")") ||
         start.substr(std::min(start.find('\n'), start.size())).starts_with("\nRunning twoclock\n");
}

}  // namespace

OutputFile::OutputFile(const std::string& path, Output kind, bool force)
    : name_(path), kind_(kind) {
  std::error_code error;
  // Renaming would replace a link or a device node itself.
  if (fs::exists(path, error)) {
    if (!fs::is_regular_file(path, error)) fail("not a regular file");
    if (access(path.c_str(), W_OK) != 0) fail(std::strerror(errno));
  }
  target_ = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) fail(error.message());
  if (!target_.has_filename()) fail("not a file name");
  draft_ = target_.parent_path() / std::format(".{}.{}", target_.filename().string(), getpid());
  unfinished_ = target_;
  if (holds_something(target_) && kind != Output::matrix)
    unfinished_.replace_extension(".partial" + target_.extension().string());
  for (const fs::path& earlier : {target_, unfinished_}) {
    if (!force && holds_something(earlier) && !is_ours(earlier, kind)) {
      fail(std::format(
          "{} exists, and is not known to be twoclock's own {}. Choose another name, or replace "
          "it with --force",
          earlier.filename().string(), kind == Output::result ? "result" : "output"));
    }
  }
  write_draft("");
  fs::remove(draft_, error);
}

OutputFile::~OutputFile() { std::remove(draft_.c_str()); }

void OutputFile::replace(const std::string& content) const {
  write_draft(content);
  publish_draft();
}

void OutputFile::keep_unfinished(const std::string& content) const {
  write_draft(content);
  move_draft_to(unfinished_);
}

std::string OutputFile::start_draft() const {
  write_draft("");
  return draft_;
}

void OutputFile::publish_draft() const {
  if (kind_ == Output::matrix) {
    // Where the file system has no attributes, replacing this file will take --force.
    const std::string stamp = stamp_for(draft_);
    setxattr(draft_.c_str(), kStampName, stamp.data(), stamp.size(), 0);
  }
  move_draft_to(target_);
  if (unfinished_ != target_) std::remove(unfinished_.c_str());
}

void OutputFile::move_draft_to(const fs::path& path) const {
  if (std::rename(draft_.c_str(), path.c_str()) != 0) fail(std::strerror(errno));
}

void OutputFile::write_draft(const std::string& content) const {
  struct stat earlier{};
  const bool inherits = stat(target_.c_str(), &earlier) == 0;
  std::remove(draft_.c_str());
  const int descriptor = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL, inherits ? 0600 : 0666);
  if (descriptor < 0) fail(std::strerror(errno));
  if (inherits) {
    // Only root can keep another user's name on a file, but anyone in its group can keep that.
    std::ignore = fchown(descriptor, geteuid() == 0 ? earlier.st_uid : geteuid(), earlier.st_gid);
    fchmod(descriptor, earlier.st_mode & 0777U);
  }
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(fdopen(descriptor, "w"), std::fclose);
  if (!file || std::fwrite(content.data(), 1, content.size(), file.get()) != content.size() ||
      std::fflush(file.get()) != 0 || fsync(descriptor) != 0) {
    const std::string cause = std::strerror(errno);
    std::remove(draft_.c_str());
    fail(cause);
  }
}

void OutputFile::fail(const std::string& cause) const {
  throw InputError(std::format("cannot write {}: {}", name_, cause));
}

}  // namespace twoclock
