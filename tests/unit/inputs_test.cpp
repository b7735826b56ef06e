#include "kernels/operations/inputs.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace twoclock {
namespace {

TEST(Inputs, APieceHoldsTheFormulaAtEveryIndex) {
  const auto formula = [](Inputs inputs, std::int64_t index) {
    return input_x(inputs, index) + 16 * input_y(inputs, index + 3);
  };
  for (const Inputs inputs : {Inputs::standard, Inputs::changed}) {
    for (const std::int64_t first : {0L, 34L, (1L << 32) - 50}) {
      for (const int size : {0, 1, 34, 35, 36, 70, 71, 1000}) {
        std::vector<double> values(size);
        evaluate(formula, inputs, first, std::span(values));
        for (int i = 0; i < size; ++i) ASSERT_EQ(values[i], formula(inputs, first + i));
      }
    }
  }
}

}  // namespace
}  // namespace twoclock
