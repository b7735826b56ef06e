#pragma once

// The kernels of CGFused. They work out their step lengths themselves, so a GPU can run several
// iterations without the host. Once the solve is over, further iterations change nothing.

#include <cmath>

#include "kernels/runtime/device_array.hpp"
#include "kernels/solvers/keeps_sign.hpp"

namespace twoclock {

// One iteration's sums: z . z and r . z at its start, and p . A p.
template <class Scalar>
struct alignas(2 * sizeof(Scalar)) CgSums {
  Scalar zz;
  Scalar rz;
  Scalar curvature;
};

// An iteration as a kernel sees it.
template <class Scalar>
struct CgIteration {
  // Null if `known` holds its sums.
  const CgSums<Scalar>* on_device;
  CgSums<Scalar> known;
  // Of any iteration before it, or zeros.
  CgSums<Scalar> earlier;
  // The residual norm that ends the solve.
  double goal;

  TWOCLOCK_HOST_OR_DEVICE CgSums<Scalar> sums() const { return on_device ? *on_device : known; }

  // Zero if the solve is over.
  TWOCLOCK_HOST_OR_DEVICE Scalar step_length(const CgSums<Scalar>& now) const {
    const bool goes_on = std::sqrt(now.zz) > goal && keeps_sign(now.rz, earlier.rz) &&
                         keeps_sign(now.curvature, earlier.curvature);
    return goes_on ? now.rz / now.curvature : 0;
  }
};

// z = d r is never stored; w = A p.
template <class Scalar>
struct CgVectors {
  std::int64_t size;
  const Scalar* d;
  const Scalar* w;
  Scalar* r;
  Scalar* p;
  Scalar* x;
};

template <class Scalar>
class CgKernels {
 public:
  virtual ~CgKernels() = default;

  // Whether a sum is worth leaving on the device.
  virtual bool runs_ahead() const = 0;
  // Only where it runs ahead. Each call of the result queues the kernels that `launches` asked for.
  virtual std::function<void()> record_graph(const std::function<void()>& /*launches*/) {
    throw std::logic_error("this back end has no graphs");
  }
  virtual void curvature(const CgVectors<Scalar>& v, Scalar* result) = 0;
  // Steps r, and gives the next iteration's z . z and r . z, or zeros if the solve is over.
  virtual void step_residual(const CgVectors<Scalar>& v, const CgIteration<Scalar>& now,
                             Scalar* results) = 0;
  // Adds the last iteration's step to x, and then computes the new p. Doing both here reads p once.
  virtual void turn_direction(const CgVectors<Scalar>& v, const CgIteration<Scalar>& last,
                              const CgIteration<Scalar>& now) = 0;
};

}  // namespace twoclock
