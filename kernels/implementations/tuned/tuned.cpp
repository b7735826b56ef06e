#include "kernels/implementations/device_kernels.hpp"
#include "kernels/implementations/tuned/tuned_kernels.hpp"

#if TWOCLOCK_GPU
#include "kernels/implementations/tuned/gpu/shape.hpp"
#else
#include "kernels/implementations/tuned/cpu/shape.hpp"
#endif

namespace twoclock {
namespace {

#if TWOCLOCK_GPU
using NativeShape = tuned::GpuShape;
#else
using NativeShape = tuned::CpuShape;
#endif

template <class Scalar, class Index>
using ForThisBackend = tuned::TunedKernels<NativeShape, Scalar, Index>;

}  // namespace

AnyKernels tuned_kernels(const KernelSettings& settings) {
  return make_kernels<ForThisBackend>(settings);
}

}  // namespace twoclock
