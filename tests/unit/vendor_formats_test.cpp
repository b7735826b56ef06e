#include <gmock/gmock.h>

#include "kernels/implementations/vendor/formats.hpp"

namespace twoclock {
namespace {

using testing::ElementsAre;

TEST(VendorFormats, BlocksAreStoredByRowsWithZerosInTheirGaps) {
  // . . | . . | 1 2
  // 3 . | . . | . 4
  // Then an empty row of blocks, and
  // . . | . . | . .
  // . . | 5 . | . .
  const Csr<double, int> csr{6, {0, 2, 4, 4, 4, 4, 5}, {4, 5, 0, 5, 2}, {1, 2, 3, 4, 5}};
  const auto bsr = as_bsr(csr, 2);
  EXPECT_THAT(bsr.offsets, ElementsAre(0, 2, 2, 3));
  EXPECT_THAT(bsr.columns, ElementsAre(0, 2, 1));
  EXPECT_THAT(bsr.values, ElementsAre(0, 0, 3, 0, 1, 2, 0, 4, 0, 0, 5, 0));
}

TEST(VendorFormats, EachSliceIsPaddedToItsLongestRowAndItsFullHeight) {
  Csr<double, int> csr{9, {0, 1, 3}, {4, 0, 8}, {1, 2, 3}};
  while (csr.row_count() < 2 * kSellHeight + 1) csr.end_row();
  csr.append(7, 4);
  csr.end_row();

  std::vector<int> columns(96, -1);
  std::vector<double> values(96, 0);
  for (const auto& [place, column, value] :
       {std::tuple(0, 4, 1), {1, 0, 2}, {33, 8, 3}, {65, 7, 4}}) {
    columns[place] = column;
    values[place] = value;
  }
  const auto sell = as_sell(csr);
  EXPECT_THAT(sell.offsets, ElementsAre(0, 64, 64, 96));
  EXPECT_THAT(sell.columns, testing::ElementsAreArray(columns));
  EXPECT_THAT(sell.values, testing::ElementsAreArray(values));
}

TEST(VendorFormats, SlicesThatWouldBeMostlyPaddingAreRefused) {
  Csr<double, int> csr{5000, {0}, {}, {}};
  for (int column = 0; column < 5000; ++column) csr.append(column, 1);
  csr.end_row();
  EXPECT_THROW(as_sell(csr), Unsupported);
}

}  // namespace
}  // namespace twoclock
