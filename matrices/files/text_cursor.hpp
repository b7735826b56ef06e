#pragma once

// Numbers in the lines of a text file.

#include <algorithm>
#include <charconv>
#include <format>
#include <stdexcept>
#include <string>
#include <string_view>

namespace twoclock {

// The reader adds the file's name and the line's number.
class BadLine : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }
inline bool ends_line(char letter) { return letter == '\n' || letter == '%'; }

// Walks over text that ends in a newline, and so needs no other check for its end.
class Cursor {
 public:
  explicit Cursor(std::string_view lines) : at_(lines.data()), end_(at_ + lines.size()) {}

  bool has_lines() const { return at_ != end_; }

  bool has_word() {
    while (is_blank(*at_)) ++at_;
    return !ends_line(*at_);
  }

  void finish_line() {
    if (has_word()) throw BadLine("too many numbers on this line");
    at_ = (*at_ == '\n' ? at_ : std::find(at_, end_, '\n')) + 1;
  }

  template <class Number>
  Number number() {
    if (!has_word()) throw BadLine("too few numbers on this line");
    if (*at_ == '+' && at_[1] != '-') ++at_;
    Number value{};
    const auto [next, error] = std::from_chars(at_, end_, value);
    if (error != std::errc() || !(is_blank(*next) || ends_line(*next))) return unusual<Number>();
    at_ = next;
    return value;
  }

 private:
  template <class Number>
  [[gnu::noinline]] Number unusual() {
    const char* first = at_;
    while (!is_blank(*at_) && !ends_line(*at_)) ++at_;
    std::string word(first, at_);
    // Fortran writes 1.5D+03, and has no room for the letter in 1.0-100.
    std::ranges::replace_if(word, [](char letter) { return letter == 'D' || letter == 'd'; }, 'e');
    constexpr std::size_t kExponent = 4;
    if (word.size() > kExponent && word.contains('.') && !word.contains('e') &&
        !word.contains('E') && word.find_last_of("+-") == word.size() - kExponent)
      word.insert(word.size() - kExponent, "e");
    Number value{};
    const auto [next, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error == std::errc() && next == word.data() + word.size()) return value;
    word.assign(first, std::min<std::size_t>(at_ - first, 40));
    std::ranges::replace_if(word, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
    throw BadLine(std::format("'{}' is {}", word,
                              error == std::errc::result_out_of_range ? "out of range"
                              : std::is_integral_v<Number>            ? "not a whole number"
                                                                      : "not a number"));
  }

  const char* at_;
  const char* end_;
};

}  // namespace twoclock
