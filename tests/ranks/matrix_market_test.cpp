#include <archive.h>
#include <archive_entry.h>
#include <gmock/gmock.h>

#include <format>
#include <random>

#include "tests/support/matrices.hpp"

namespace twoclock::test {
namespace {

using testing::HasSubstr;
using Members = std::vector<std::pair<std::string, std::string>>;

std::string file(const std::string& kind, const std::string& body) {
  return "%%MatrixMarket matrix " + kind + "\n" + body;
}
std::string general(const std::string& body) { return file("coordinate real general", body); }

std::string packed(const Members& members, int (*format)(archive*), int (*filter)(archive*)) {
  std::string bytes(8 << 20, '\0');
  std::size_t used = 0;
  const std::unique_ptr<archive, int (*)(archive*)> out(archive_write_new(), archive_write_free);
  format(out.get());
  filter(out.get());
  archive_write_open_memory(out.get(), bytes.data(), bytes.size(), &used);
  for (const auto& [name, content] : members) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_filetype(entry.get(), AE_IFREG);
    archive_entry_set_size(entry.get(), std::ssize(content));
    archive_write_header(out.get(), entry.get());
    archive_write_data(out.get(), content.data(), content.size());
  }
  archive_write_close(out.get());
  return bytes.substr(0, used);
}

std::string gzipped(const std::string& content) {
  return packed({{"a", content}}, archive_write_set_format_raw, archive_write_add_filter_gzip);
}
std::string tar_gz(const Members& members) {
  return packed(members, archive_write_set_format_ustar, archive_write_add_filter_gzip);
}

TEST(MatrixMarket, SumsDuplicatesAndKeepsZeros) {
  EXPECT_TRUE(holds(read_file(general("2 3 4\n2 3 1.5\n1 1 0\n2 3 2\n2 1 -1\n")),
                    {{{0, 0}, 0}, {{1, 0}, -1}, {{1, 2}, 3.5}}));
  EXPECT_TRUE(holds(read_file(general("3 4 0")), {}));
  EXPECT_TRUE(
      holds(read_file(general("2 6000000000 1\n2 5999999999 7\n")), {{{1, 5999999998}, 7}}));
}

TEST(MatrixMarket, ExpandsSymmetry) {
  EXPECT_TRUE(holds(read_file(file("coordinate integer symmetric", "2 2 2\n1 1 4\n1 2 3\n")),
                    {{{0, 0}, 4}, {{0, 1}, 3}, {{1, 0}, 3}}));
  EXPECT_TRUE(holds(read_file(file("coordinate real skew-symmetric", "2 2 1\n2 1 3\n")),
                    {{{0, 1}, -3}, {{1, 0}, 3}}));
  EXPECT_TRUE(holds(read_file(file("coordinate pattern symmetric", "2 2 1\n2 1\n")),
                    {{{0, 1}, 1}, {{1, 0}, 1}}));
}

TEST(MatrixMarket, ReadsArraysByColumn) {
  EXPECT_TRUE(holds(read_file(file("array real general", "2 2\n1\n2\n3\n4\n")),
                    {{{0, 0}, 1}, {{1, 0}, 2}, {{0, 1}, 3}, {{1, 1}, 4}}));
  EXPECT_TRUE(holds(read_file(file("array real symmetric", "2 2\n1\n2\n3\n")),
                    {{{0, 0}, 1}, {{1, 0}, 2}, {{0, 1}, 2}, {{1, 1}, 3}}));
  EXPECT_TRUE(
      holds(read_file(file("array real skew-symmetric", "2 2\n5\n")), {{{0, 1}, -5}, {{1, 0}, 5}}));
}

TEST(MatrixMarket, TakesFilesAsPeopleSaveThem) {
  for (const char* content :
       {"\xEF\xBB\xBF%%MATRIXMARKET Matrix Coordinate Real General\r\n% c\r\n\r\n2 2 2\r\n1 1 "
        "1.5D+03\r\n2 2 -2\r\n",
        "\n  %MatrixMarket matrix coordinate real general\n 2\t2  2\n\n1\t1\t+1500 % why\n% "
        "more\n2 2 -2.",
        "%%MatrixMarket matrix coordinate general\n2 2 2\n1 1 15d2\n2 2 -.2e1\n"}) {
    EXPECT_TRUE(holds(read_file(content), {{{0, 0}, 1500}, {{1, 1}, -2}})) << content;
  }
  EXPECT_TRUE(holds(read_file(file("coordinate general", "1 2 1\n1 2\n")), {{{0, 1}, 1}}));
}

TEST(MatrixMarket, TakesTheMatrixOutOfAnArchive) {
  const std::string wanted = general("1 1 1\n1 1 5\n");
  const std::string other = general("1 1 1\n1 1 6\n");
  EXPECT_TRUE(holds(read_file(tar_gz({{"m/m_b.mtx", other}, {"m/m.mtx", wanted}}), "m (1).tar.gz"),
                    {{{0, 0}, 5}}));
  EXPECT_TRUE(
      holds(read_file(tar_gz({{"m_b.mtx", other}, {"m.mtx", wanted}}), "m.tgz"), {{{0, 0}, 5}}));
  EXPECT_TRUE(holds(
      read_file(packed({{"a", wanted}}, archive_write_set_format_raw, archive_write_add_filter_xz)),
      {{{0, 0}, 5}}));
  EXPECT_THAT(refusal_of(tar_gz({{"x.mtx", other}, {"y.mtx", wanted}})),
              HasSubstr("named like the archive"));
  EXPECT_THAT(refusal_of(tar_gz({{"m/m.txt", other}})), HasSubstr("no Matrix Market file"));
}

// Both formats mark their names as UTF-8.
TEST(MatrixMarket, AMembersNameNeedNotBeEnglish) {
  auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  for (auto* format : {archive_write_set_format_zip, archive_write_set_format_pax}) {
    auto* const earlier = uselocale(utf8);
    const std::string bytes = packed(
        {{"größe/größe.mtx", general("1 1 1\n1 1 2\n")}, {"größe/größe_b.mtx", general("1 1 0\n")}},
        format, archive_write_add_filter_none);
    uselocale(earlier);
    EXPECT_TRUE(holds(read_file(bytes), {{{0, 0}, 2}}));
  }
  if (utf8 != nullptr) freelocale(utf8);
}

TEST(MatrixMarket, NamesTheLineAndTheCause) {
  for (const auto& [content, cause] :
       Members{{general("2 2 2\n1 1 1\n"), "a.mtx:3: the file ends after 1 of 2"},
               {general("2 2 2000000000\n1 1 1\n"), "a.mtx:2: the header promises"},
               {general("2 2 1\n1 1 1\n\n2 2 1\n"), "a.mtx:5: more entries"},
               {general("2 2 1\n3 1 1\n"), "a.mtx:3: row 3 is out of"},
               {general("2 2 1\n1 0 1\n"), "a.mtx:3: column 0 is out of"},
               {general("2 2 1\n1 1 nan\n"), "a.mtx:3: a value is nan"},
               {general("2 2 1\n1 1 -Inf\n"), "a.mtx:3: a value is inf"},
               {general("2 2 1\n1 1 1,5\n"), "a.mtx:3: '1,5' is not a number"},
               {general("2 2 1\n1 1 1 2\n"), "a.mtx:3: too many"},
               {general("2 2 1\n1 1 " + std::string(9 << 20, ' ') + "1\n"),
                "a.mtx:3: this line is too long"},
               {file("coordinate real symmetric", "2 2 2\n1 2 1\n2 1 1\n"), "both are"},
               {file("coordinate complex general", "1 1 1\n1 1 1 1\n"), "a.mtx:1: complex"},
               {file("coordinate general", "1 1 1\n1 1 1 1\n"), "complex"},
               {"<!DOCTYPE html>\n<html>404</html>", "HTML page"},
               {"1 1 1\n", "not a matrix in a known format"},
               {"", "empty"}}) {
    EXPECT_THAT(refusal_of(content), HasSubstr(cause));
  }
}

// Long enough that lines straddle the blocks of every rank and thread.
TEST(MatrixMarket, ALargeShuffledFileIsReadExactlyOnAnyRankCount) {
  std::mt19937 random(3);
  constexpr int kEntries = 60'000;
  Entries expected;
  std::string body = std::format("700 900 {}\n", kEntries);
  for (int entry = 0; entry < kEntries; ++entry) {
    const auto row = static_cast<std::int64_t>(random() % 700);
    const auto column = static_cast<std::int64_t>(random() % 900);
    const std::string value = std::format("{}.{}", random() % 1000, random() % 1000);
    expected[{row, column}] += std::stod(value);
    body += std::format("{}{}{} {}{}", row + 1, std::string(1 + random() % 100, ' '), column + 1,
                        value, entry % 3 == 0 ? "\r\n" : "\n");
  }
  const std::string compressed = gzipped(general(body));
  EXPECT_TRUE(holds(read_file(general(body)), expected));
  EXPECT_TRUE(holds(read_file(compressed), expected));
  EXPECT_THAT(refusal_of(general(body + "1 1 1\n")),
              HasSubstr(std::format("a.mtx:{}: more entries", kEntries + 3)));
  EXPECT_THAT(refusal_of(compressed.substr(0, compressed.size() / 2)), HasSubstr("cut short"));
}

TEST(MatrixMarket, ALargeArrayKeepsItsPlacesAcrossBlocks) {
  Entries expected;
  std::string body = "200 200\n";
  for (int column = 0; column < 200; ++column) {
    for (int row = column; row < 200; ++row) {
      expected[{row, column}] = expected[{column, row}] = 1000 * row + column;
      body += std::format("{}{}\n", std::string(120, ' '), 1000 * row + column);
    }
  }
  EXPECT_TRUE(holds(read_file(file("array real symmetric", body)), expected));
}

TEST(MatrixMarket, ReadsFortransLongExponents) {
  EXPECT_TRUE(holds(read_file(general("1 2 2\n1 1 1.0-100\n1 2 -2.5+101\n")),
                    {{{0, 0}, 1e-100}, {{0, 1}, -2.5e101}}));
  EXPECT_THAT(refusal_of(general("1 1 1\n1 1 1.0-2\n")), HasSubstr("'1.0-2' is not a number"));
}

// A flipped bit may fall where nothing is stored, but must never change the matrix.
TEST(MatrixMarket, DamageToAPackedFileIsNeverReadAsGood) {
  std::mt19937 random(5);
  Entries expected;
  std::string body = "300 1 300\n";
  for (int row = 0; row < 300; ++row)
    body += std::format("{} 1 {}\n", row + 1, expected[{row, 0}] = static_cast<double>(random()));
  const Members alone{{"m/m.mtx", general(body)}};
  const Members with_more{alone.front(), {"m/m_b.mtx", std::string(600'000, ' ')}};
  for (const std::string& whole :
       {gzipped(general(body)), tar_gz(with_more),
        packed(alone, archive_write_set_format_zip, archive_write_add_filter_none),
        packed(with_more, archive_write_set_format_ustar, archive_write_add_filter_xz),
        packed(alone, archive_write_set_format_raw, archive_write_add_filter_bzip2)}) {
    const std::size_t used = whole.find_last_not_of('\0');
    for (int flip = 0; flip < 30; ++flip) {
      std::string damaged = whole;
      damaged[random() % used] ^= static_cast<char>(1U << (random() % 8));
      try {
        EXPECT_TRUE(holds(read_file(damaged), expected));
      } catch (const InputError& refusal) {
        EXPECT_THAT(refusal.what(), HasSubstr("a.mtx"));
      }
    }
  }
}

}  // namespace
}  // namespace twoclock::test
