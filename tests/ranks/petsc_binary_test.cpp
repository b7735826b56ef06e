#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <random>

#include "tests/support/matrices.hpp"

namespace twoclock::test {
namespace {

using testing::HasSubstr;

template <class T>
std::string big_endian(const std::vector<T>& values) {
  std::string bytes;
  for (const T value : values) {
    std::string one(sizeof value, '\0');
    std::memcpy(one.data(), &value, sizeof value);
    bytes.append(one.rbegin(), one.rend());
  }
  return bytes;
}

// 3 x 4, with an empty row and one whose columns are out of order.
template <class Index, class Scalar>
std::string matrix_file(Index last_column = 1, Scalar last_value = 4) {
  return big_endian<Index>({1211216, 3, 4, 3, 1, 0, 2, 0, 3, last_column}) +
         big_endian<Scalar>({1.5, 0, last_value});
}

template <class Index, class Scalar>
void expect_read() {
  const Entries expected{{{0, 0}, 1.5}, {{2, 1}, 4}, {{2, 3}, 0}};
  const std::string vector = big_endian<Index>({1211214, 3}) + big_endian<Scalar>({1, 2, 3});
  EXPECT_TRUE(holds(read_file(matrix_file<Index, Scalar>()), expected));
  EXPECT_TRUE(holds(read_file(matrix_file<Index, Scalar>() + vector + vector), expected));
  EXPECT_TRUE(holds(read_file(vector + matrix_file<Index, Scalar>() + vector), expected));
}

TEST(PetscBinary, ReadsEveryWidthWithAndWithoutVectors) {
  expect_read<std::int32_t, float>();
  expect_read<std::int32_t, double>();
  expect_read<std::int64_t, float>();
  expect_read<std::int64_t, double>();
  // With its vector, this one has the size of a file of doubles.
  EXPECT_EQ(read_file(matrix_file<int, float>() + big_endian<int>({1211214, 1, 0})).nonzeros, 3);
  EXPECT_TRUE(holds(read_file(big_endian<int>({1211216, 2, 2, 0, 0, 0})), {}));
}

TEST(PetscBinary, CountsTheNonzerosWhereTheHeaderIsCapped) {
  std::string content = matrix_file<int, double>();
  content.replace(12, 4, big_endian<int>({INT32_MAX}));
  EXPECT_EQ(read_file(content).nonzeros, 3);
}

TEST(PetscBinary, TakesTheUsersWordForTheScalarsAndTheTriangle) {
  const Scratch scratch;
  const auto read = [&](const std::string& content, const FileOptions& options) {
    return open_matrix(scratch.write("a", content), 1, options).load({world()});
  };
  const std::string upper =
      big_endian<int>({1211216, 2, 2, 3, 2, 1, 0, 1, 1}) + big_endian<double>({1, 2, 3});
  EXPECT_TRUE(
      holds(read(upper, {{}, Triangle::as_stored}), {{{0, 0}, 1}, {{0, 1}, 2}, {{1, 1}, 3}}));
  EXPECT_TRUE(holds(read(upper, {{}, Triangle::mirror}),
                    {{{0, 0}, 1}, {{0, 1}, 2}, {{1, 0}, 2}, {{1, 1}, 3}}));
  const std::string pairs = big_endian<int>({1211216, 1, 4, 4, 4, 0, 1, 2, 3}) +
                            big_endian<float>({4, 2, -1, -0.5, 5, 2.5, 6, 3});
  EXPECT_EQ(read(pairs, {Precision::double_, {}}).nonzeros, 4);
  EXPECT_THROW(read(upper, {Precision::single, {}}), InputError);
}

// Values as programs make them must never be taken for complex ones.
TEST(PetscBinary, ReadsRealDoublesOfEveryKind) {
  std::mt19937 random(3);
  const auto uniform = [&] { return std::uniform_real_distribution(-9.0, 9.0)(random); };
  const std::vector<std::function<double()>> kinds{
      uniform, [&] { return static_cast<float>(uniform()); },
      [&] { return std::round(1e6 * uniform()); }, [&] { return std::round(8 * uniform()) / 8; },
      [&] { return std::round(uniform()) / 7; }};
  for (const auto& kind : kinds) {
    for (const int count : {3, 10, 100}) {
      std::vector<int> row{1211216, 1, count, count, count};
      std::vector<double> values;
      for (int column = 0; column < count; ++column) {
        row.push_back(column);
        values.push_back(kind());
      }
      EXPECT_EQ(refusal_of(big_endian(row) + big_endian(values)), "accepted");
    }
  }
}

TEST(PetscBinary, NamesTheCause) {
  const std::string good = matrix_file<int, double>();
  std::vector<int> row{1211216, 1, 40, 40, 40};
  std::vector<float> pairs;
  for (int column = 0; column < 40; ++column) {
    row.push_back(column);
    pairs.insert(pairs.end(), {1, 0.1F * static_cast<float>(column + 1)});
  }
  for (const auto& [content, cause] : std::vector<std::pair<std::string, std::string>>{
           {good.substr(0, 10), "truncated"},
           {good.substr(0, good.size() - 3), "truncated"},
           {big_endian<int>({1211216, 2000000000, 2, 2000000000}), "more than the file holds"},
           {good + big_endian<double>({1, 2, 3}), "complex"},
           {big_endian(row) + big_endian(pairs), "single-precision complex"},
           {big_endian<int>({1211216, 1, 4, 4, 4, 0, 1, 2, 3}) +
                big_endian<float>({4, 2, -1, -0.5, 5, 2.5, 6, 3}),
            "single-precision complex"},
           {big_endian<int>({1211216, 2, 2, 3, 2, 1, 0, 1, 1}) + big_endian<double>({1, 2, 3}),
            "--triangle mirror"},

           {matrix_file<int, double>(4), "row 3: column index 4 is out of"},
           {matrix_file<int, double>(1, NAN), "row 3: a value is nan"},
           {big_endian<int>({1211216, 1, 2, 2, 1, 0, 1}) + big_endian<double>({1, 2}),
            "do not add up"},
           {big_endian<int>({1211214, 1}) + big_endian<double>({1}), "only PETSc vectors"}}) {
    EXPECT_THAT(refusal_of(content), HasSubstr(cause));
  }
}

TEST(Readers, AnswerEveryDamagedFileWithAMatrixOrOneMessage) {
  std::mt19937 random(11);
  int refused = 0;
  for (const std::string& good :
       {matrix_file<int, double>(),
        std::string("%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 1e0\n3 3 -2\n")}) {
    for (int trial = 0; trial < 100; ++trial) {
      std::string content = good;
      content[random() % content.size()] =
          static_cast<char>(random() % 2 == 0 ? random() : '0' + random() % 10);
      content.resize(content.size() - (random() % 4 == 0 ? random() % content.size() : 0));
      try {
        const HostMatrix matrix = read_file(content);
        for (const auto& [place, value] : entries_of(matrix))
          EXPECT_TRUE(place.second < matrix.columns.global_size() && std::isfinite(value));
      } catch (const InputError& error) {
        EXPECT_THAT(error.what(), HasSubstr("a.mtx"));
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace twoclock::test
