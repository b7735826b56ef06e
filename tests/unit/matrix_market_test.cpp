#include <gmock/gmock.h>

#include "matrices/matrix_source.hpp"
#include "parallel/errors.hpp"
#include "tests/support/scratch.hpp"

namespace twoclock::test {
namespace {

using Dense = std::vector<std::vector<double>>;
using testing::HasSubstr;

HostMatrix read(const std::string& content) {
  const Scratch scratch;
  return open_matrix(scratch.write("a.mtx", content)).load(Communicator::self());
}

Dense dense(const std::string& content) {
  const auto csr = read(content).local;
  Dense rows(csr.row_count(), std::vector<double>(csr.column_count));
  for (std::int64_t row = 0; row < csr.row_count(); ++row) {
    for (auto entry = csr.offsets[row]; entry < csr.offsets[row + 1]; ++entry)
      rows[row][csr.columns[entry]] = csr.values[entry];
  }
  return rows;
}

std::string refusal(const std::string& content) {
  try {
    read(content);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string file(const std::string& kind, const std::string& body) {
  return "%%MatrixMarket matrix " + kind + "\n" + body;
}
std::string general(const std::string& body) { return file("coordinate real general", body); }

TEST(MatrixMarket, SumsDuplicatesAndKeepsZeros) {
  const auto content = general("2 3 4\n2 3 1.5\n1 1 0\n2 3 2\n2 1 -1\n");
  EXPECT_EQ(dense(content), (Dense{{0, 0, 0}, {-1, 0, 3.5}}));
  EXPECT_EQ(read(content).local.nonzeros(), 3);
}

TEST(MatrixMarket, ExpandsSymmetry) {
  EXPECT_EQ(dense(file("coordinate integer symmetric", "2 2 2\n1 1 4\n2 1 3\n")),
            (Dense{{4, 3}, {3, 0}}));
  EXPECT_EQ(dense(file("coordinate real skew-symmetric", "2 2 1\n2 1 3\n")),
            (Dense{{0, -3}, {3, 0}}));
  EXPECT_EQ(dense(file("coordinate pattern symmetric", "2 2 1\n2 1\n")), (Dense{{0, 1}, {1, 0}}));
}

TEST(MatrixMarket, ReadsArraysByColumn) {
  EXPECT_EQ(dense(file("array real general", "2 2\n1\n2\n3\n4\n")), (Dense{{1, 3}, {2, 4}}));
  EXPECT_EQ(dense(file("array real symmetric", "2 2\n1\n2\n3\n")), (Dense{{1, 2}, {2, 3}}));
  EXPECT_EQ(dense(file("array real skew-symmetric", "2 2\n5\n")), (Dense{{0, -5}, {5, 0}}));
}

TEST(MatrixMarket, TakesFilesAsPeopleSaveThem) {
  const Dense expected{{1500, 0}, {0, -2}};
  EXPECT_EQ(dense("\xEF\xBB\xBF%%MATRIXMARKET Matrix Coordinate Real General\r\n% c\r\n\r\n2 2 "
                  "2\r\n1 1 1.5D+03\r\n2 2 -2\r\n"),
            expected);
  EXPECT_EQ(
      dense("\n  %MatrixMarket matrix coordinate real general\n 2\t2  2\n\n1\t1\t+1500 \n2 2 -2."),
      expected);
}

TEST(MatrixMarket, NamesTheLineAndTheCause) {
  EXPECT_THAT(refusal(general("2 2 2\n1 1 1\n")), HasSubstr("ends after 1 of 2 entries"));
  EXPECT_THAT(refusal(general("2 2 1\n1 1 1\n2 2 1\n")), HasSubstr("a.mtx:4: more entries"));
  EXPECT_THAT(refusal(general("2 2 1\n3 1 1\n")), HasSubstr("a.mtx:3: row 3 is out of"));
  EXPECT_THAT(refusal(general("2 2 1\n1 0 1\n")), HasSubstr("a.mtx:3: column 0 is out of"));
  EXPECT_THAT(refusal(general("2 2 1\n1 1 nan\n")), HasSubstr("a.mtx:3: a value is nan"));
  EXPECT_THAT(refusal(general("2 2 1\n1 1 1,5\n")), HasSubstr("a.mtx:3: "));
  EXPECT_THAT(refusal(general("2 2 1\n1 1 1 2\n")), HasSubstr("a.mtx:3: too many"));
  EXPECT_THAT(refusal(file("coordinate complex general", "1 1 1\n1 1 1 1\n")),
              HasSubstr("complex"));
  EXPECT_THAT(refusal("<html>404</html>"), HasSubstr("Matrix Market"));
}

}  // namespace
}  // namespace twoclock::test
