#include <gmock/gmock.h>

#include "matrices/matrix_source.hpp"

namespace twoclock {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;

TEST(Stencil, Poisson27HasTheWeightsOfPetscsBenchmark) {
  const auto csr = open_matrix("poisson27:5").load(Communicator::self()).local;
  const double h = 0.25;
  const auto face = DoubleEq(-3 * h / 13);
  const auto edge = DoubleEq(-3 * h / 26);
  EXPECT_EQ(csr.nonzeros(), 13 * 13 * 13);
  EXPECT_THAT(std::vector(csr.columns.begin(), csr.columns.begin() + csr.offsets[1]),
              ElementsAre(0, 1, 5, 6, 25, 26, 30, 31));
  EXPECT_THAT(
      std::vector(csr.values.begin(), csr.values.begin() + 8),
      ElementsAre(DoubleEq(44 * h / 13), face, face, edge, face, edge, edge, DoubleEq(-h / 13)));
}

TEST(Stencil, TheShapeIsKnownBeforeTheMatrixIsMade) {
  for (const char* name : {"poisson7:1", "poisson7:4x1x3", "poisson27:2", "poisson27:3x4x5"}) {
    const auto source = open_matrix(name);
    const auto csr = source.load(Communicator::self()).local;
    EXPECT_EQ(source.shape.rows, csr.row_count()) << name;
    EXPECT_EQ(source.shape.nonzeros, csr.nonzeros()) << name;
  }
}

TEST(Layout, GivesTheFirstRanksTheRemainder) {
  const auto layout = Layout::even(11, 4, 3);
  EXPECT_EQ(layout.first(), 9);
  EXPECT_EQ(layout.size(), 2);
  EXPECT_EQ(layout.owner(8), 2);
  EXPECT_EQ(Layout::even(2, 5, 0).owner(1), 1);
}

}  // namespace
}  // namespace twoclock
