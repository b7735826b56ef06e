#pragma once

#include <format>
#include <regex>
#include <string_view>

#include "matrices/files/bytes.hpp"
#include "parallel/errors.hpp"

namespace twoclock {

// A text file from its start, by lines or by runs of them.
class LineReader {
 public:
  explicit LineReader(Bytes& bytes) : bytes_(bytes) {}

  // Whole lines, each with its newline; empty at the end. The caller counts them with `passed`.
  std::string_view lines() {
    if (!rest_.empty()) return rest_;
    constexpr std::int64_t kBlock = Bytes::kLookBack;
    block_.resize(kBlock);
    block_.resize(bytes_.read(offset_, block_.data(), kBlock));
    if (std::ssize(block_) == kBlock) {
      if (!block_.contains('\n')) fail("the next line is too long");
      block_.resize(block_.rfind('\n') + 1);
    }
    offset_ += std::ssize(block_);
    if (!block_.empty() && block_.back() != '\n') {
      block_ += '\n';
      lacks_last_newline_ = true;
    }
    return rest_ = block_;
  }
  void passed(std::size_t bytes, std::int64_t line_count) {
    rest_.remove_prefix(bytes);
    number_ += line_count;
  }

  // Without the blanks at its end. Nothing at the end of the file.
  std::optional<std::string_view> line() {
    const std::string_view text = lines();
    if (text.empty()) return std::nullopt;
    const std::string_view first = text.substr(0, text.find('\n'));
    passed(first.size() + 1, 1);
    return first.substr(0, first.find_last_not_of(" \t\r") + 1);
  }

  // Whether the latest line lacks its newline, and does not end in a whole exponent either.
  bool ended_inside_line() const {
    static const std::regex kExponent(R"([eEdD][-+ ]\d\d\s*$)");
    constexpr std::size_t kEnd = 100;
    return lacks_last_newline_ && rest_.empty() &&
           !std::regex_search(block_.substr(block_.size() - std::min(block_.size(), kEnd)),
                              kExponent);
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(std::format("{}:{}: {}", bytes_.name(), number_, cause));
  }

 private:
  Bytes& bytes_;
  std::string block_;
  std::string_view rest_;
  std::int64_t offset_ = 0;
  std::int64_t number_ = 0;
  bool lacks_last_newline_ = false;
};

}  // namespace twoclock
