#pragma once

#include "kernels/operations/operations.hpp"
#include "kernels/operations/reference.hpp"
#include "kernels/runtime/device_array.hpp"

namespace twoclock {

// What operations on vectors of one layout have in common.
template <class Scalar>
class VectorOperation : public Operation {
 public:
  VectorOperation(Algebra<Scalar>& algebra, const OperationSetup& setup)
      : algebra_(algebra), layout_(setup.problem.entries), ranks_(setup.ranks) {
    algebra.require_vector_operations(layout_);
  }

 protected:
  std::unique_ptr<Vector<Scalar>> make_vector() { return algebra_.vector(layout_); }

  // Counts of flops, of vectors that are only read, and of vectors that are read and written.
  Work per_entry(int flops, int read, int updated) const {
    const std::int64_t size = layout_.global_size();
    return {flops * size,
            bytes_of<Scalar>((read + 2 * updated) * size),
            updated > 0 ? kReadWrite : kReadOnly,
            {},
            {},
            bytes_of<Scalar>(updated * size)};
  }

  Algebra<Scalar>& algebra_;
  const Layout& layout_;
  Communicator ranks_;
};

}  // namespace twoclock
