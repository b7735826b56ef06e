#pragma once

// The loops of `tuned` on a GPU: which kernel each takes, and on how many threads.

#include <algorithm>

#include "kernels/distributed/local_kernels.hpp"
#include "kernels/implementations/entry_formula.hpp"
#include "kernels/implementations/tuned/gpu/products.hpp"
#include "kernels/implementations/tuned/gpu/vectors.hpp"

namespace twoclock::tuned {

template <class Scalar>
struct Clear {
  const std::int32_t* rows;
  Scalar* y;

  __device__ std::int32_t load(std::int64_t i) const { return rows[i]; }
  __device__ void finish(std::int64_t /*i*/, std::int32_t row) const { y[row] = 0; }
};

class GpuShape {
 public:
  template <class Scalar, class Where = OnDevice>
  using Layout = GpuPart<Scalar, Where>;

  static constexpr bool kReadsHostMemory = false;
#ifdef KOKKOS_ENABLE_HIP
  // A kernel's store to pinned memory need not show before a fence.
  static constexpr Shortcuts kShortcuts{};
#else
  static constexpr Shortcuts kShortcuts{.polling = true};
#endif

  explicit GpuShape(Backend& backend)
      : arrived_(backend, "tuned sums", 1),
        partial_sums_(backend, "tuned sums", most_sum_blocks() * kLargestGroup) {
    const unsigned none = 0;
    arrived_.upload(0, {&none, 1});
  }

  template <class Scalar, class Index>
  std::vector<Layout<Scalar, OnHost>> lay_out(const Csr<Scalar, Index>& csr, SpmvMode mode) const {
    std::vector<Layout<Scalar, OnHost>> parts;
    parts.push_back(lay_out_for_gpu(csr, {resident_threads_, mode.adds}));
    return parts;
  }

  template <class Scalar, EntrySweep Sweep>
  void map(const char* label, std::int64_t size, const Sweep& sweep) const {
    with_widest_index(sweep, [&](auto at) {
      using At = decltype(at);
      constexpr int kInFlight = 2;
      launch(label, map_kernel<Scalar, At, kInFlight, Sweep>,
             {blocks_for(size, kBlockThreads * kInFlight * kEntriesAt<Scalar, At>)}, size, sweep);
    });
  }

  // The results may lie in pinned memory.
  template <class Scalar, SummingSweep Sweep>
  void sum(const char* label, std::int64_t size, const Sweep& sweep, Scalar* results) {
    const Meeting<Scalar> meeting{arrived_.out().address,
                                  reinterpret_cast<Scalar*>(partial_sums_.out().address)};
    with_widest_index(sweep, [&](auto at) {
      using At = decltype(at);
      // Several vectors' loads are already in flight together.
      constexpr int kInFlight = Sweep::Terms::kCount > 2 ? 1 : 4;
      const std::int64_t covering =
          blocks_for(size, kSumThreads * kInFlight * kEntriesAt<Scalar, At>);
      launch(label, sum_kernel<Scalar, At, kInFlight, Sweep>,
             {std::min(covering, most_sum_blocks()), kSumThreads}, size, sweep, meeting, results);
    });
  }

  template <class Scalar>
  void multiply(const std::vector<Layout<Scalar>>& parts, Operands<Scalar> v) const {
    std::visit([&](const auto& part) { this->multiply_part(part, v); }, parts.front());
  }

  // Runs nothing yet. Each call of the result queues all of the kernels that `launches` asked for.
  static std::function<void()> record_graph(const std::function<void()>& launches) {
    Owned<GPU(Stream_t), GPU(StreamDestroy)> stream;
    Owned<GPU(Graph_t), GPU(GraphDestroy)> graph;
    GPU_CHECKED(GPU(StreamCreateWithFlags)(stream.out(), GPU(StreamNonBlocking)));
    GPU_CHECKED(GPU(StreamBeginCapture)(stream, GPU(StreamCaptureModeThreadLocal)));
    recording_stream = stream;
    launches();
    recording_stream = nullptr;
    GPU_CHECKED(GPU(StreamEndCapture)(stream, graph.out()));
    const auto ready = std::make_shared<Owned<GPU(GraphExec_t), GPU(GraphExecDestroy)>>();
    GPU_CHECKED(GPU(GraphInstantiateWithFlags)(ready->out(), graph, 0));
    return [ready] {
      const Region region("tuned graph");
      GPU_CHECKED(GPU(GraphLaunch)(*ready, gpu::stream()));
    };
  }

 private:
  // Half of the GPU's threads are resident together even with 64 registers each.
  std::int64_t most_sum_blocks() const {
    return std::max<std::int64_t>(resident_threads_ / kSumThreads / 2, 1);
  }

  template <class Sweep, class Use>
  static void with_widest_index(const Sweep& sweep, const Use& use) {
    if constexpr (PacketSweep<Sweep>) {
      if (sweep.takes_packets()) return use(PacketIndex{});
    }
    use(std::int64_t{});
  }

  template <class Scalar>
  void multiply_part(const GpuDiagonals<Scalar>& a, Operands<Scalar> v) const {
    DiagonalArguments<Scalar> arguments{
        static_cast<std::int32_t>(a.rows.end), static_cast<std::int32_t>(a.shifts.size()), {}, {}};
    std::fill(std::begin(arguments.shifts), std::end(arguments.shifts), INT32_MAX);
    for (std::size_t k = 0; k < a.shifts.size(); ++k) {
      arguments.shifts[k] = static_cast<std::int32_t>(a.shifts[k]);
      arguments.values[k] = a.values + a.starts[k];
    }
    launch("tuned diagonals", diagonals_kernel<Scalar>, {blocks_for(a.rows.end, kBlockThreads)},
           arguments, v);
  }

  template <class Scalar>
  void multiply_part(const Strips<Scalar>& a, Operands<Scalar> v) const {
    if (a.mirrored && !v.adds) {
      map<Scalar>("tuned loop", a.rows.end,
                  Assign<Scalar, EntryFormula<Entrywise::set, Scalar>>{v.y, {}});
    } else if (a.shared_row_count > 0 && !v.adds) {
      map<Scalar>("tuned clear", a.shared_row_count, Clear<Scalar>{a.shared_rows, v.y});
    }
    with_block_size<1>(a.height, [&](auto height) {
      constexpr int kHeight = decltype(height)::value;
      launch(
          "tuned strips",
          a.mirrored ? strips_kernel<kHeight, true, Scalar> : strips_kernel<kHeight, false, Scalar>,
          {blocks_for(a.slice_count * kWarp, kBlockThreads)}, a, v);
    });
  }

  std::int64_t resident_threads_ = ExecutionSpace().concurrency();
  DeviceArray<unsigned> arrived_;
  DeviceArray<double> partial_sums_;
};

}  // namespace twoclock::tuned
