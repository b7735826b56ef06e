#include "harness/topology.hpp"

#include <hwloc.h>

#include <map>
#include <memory>
#include <ranges>
#include <set>
#include <stdexcept>

namespace twoclock {
namespace {

hwloc_topology_t loaded_topology(bool with_pci) {
  hwloc_topology_t made = nullptr;
  if (hwloc_topology_init(&made) != 0 ||
      hwloc_topology_set_flags(made, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) != 0 ||
      (with_pci && hwloc_topology_set_type_filter(made, HWLOC_OBJ_PCI_DEVICE,
                                                  HWLOC_TYPE_FILTER_KEEP_ALL) != 0) ||
      hwloc_topology_load(made) != 0)
    throw std::runtime_error("hwloc cannot read this node's topology");
  return made;
}

hwloc_topology_t topology() {
  static auto* const loaded = loaded_topology(false);
  return loaded;
}

CpuSet cpus_in(hwloc_const_bitmap_t bitmap) {
  CpuSet cpus;
  for (int cpu = hwloc_bitmap_first(bitmap); cpu >= 0; cpu = hwloc_bitmap_next(bitmap, cpu))
    cpus.push_back(cpu);
  return cpus;
}

auto bitmap_of(const CpuSet& cpus) {
  std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)> bitmap(hwloc_bitmap_alloc(),
                                                                       hwloc_bitmap_free);
  for (const int cpu : cpus) hwloc_bitmap_set(bitmap.get(), cpu);
  return bitmap;
}

// The CPU's own object, and then all that contain it.
std::vector<hwloc_obj_t> lineage_of(int cpu) {
  std::vector<hwloc_obj_t> lineage;
  for (auto* object = hwloc_get_pu_obj_by_os_index(topology(), cpu); object != nullptr;
       object = object->parent)
    lineage.push_back(object);
  return lineage;
}

}  // namespace

std::string cpu_list(const CpuSet& cpus) {
  const auto bitmap = bitmap_of(cpus);
  std::string list(hwloc_bitmap_list_snprintf(nullptr, 0, bitmap.get()), ' ');
  hwloc_bitmap_list_snprintf(list.data(), list.size() + 1, bitmap.get());
  return list;
}

CpuSet thread_affinity() {
  const auto bitmap = bitmap_of({});
  hwloc_get_cpubind(topology(), bitmap.get(), HWLOC_CPUBIND_THREAD);
  return cpus_in(bitmap.get());
}

// Reading the PCI tree takes time, so only a GPU's rank does it.
CpuSet cpus_near(const std::string& pci_address) {
  static auto* const with_pci = loaded_topology(true);
  auto* device = hwloc_get_pcidev_by_busidstring(with_pci, pci_address.c_str());
  return device != nullptr ? cpus_in(hwloc_get_non_io_ancestor_obj(with_pci, device)->cpuset)
                           : CpuSet();
}

void set_thread_affinity(const CpuSet& cpus) {
  hwloc_set_cpubind(topology(), bitmap_of(cpus).get(), HWLOC_CPUBIND_THREAD);
}

std::vector<CpuSet> cores_of(const CpuSet& cpus) {
  std::map<int, CpuSet> by_first_cpu;
  for (const int cpu : cpus) {
    int first_cpu = cpu;
    for (auto* object : lineage_of(cpu)) {
      if (object->type == HWLOC_OBJ_CORE) first_cpu = hwloc_bitmap_first(object->cpuset);
    }
    by_first_cpu[first_cpu].push_back(cpu);
  }
  return by_first_cpu | std::views::values | std::ranges::to<std::vector>();
}

std::int64_t cache_bytes_of(const CpuSet& cpus) {
  std::set<hwloc_obj_t> seen;
  std::int64_t bytes = 0;
  for (const int cpu : cpus) {
    for (auto* object : lineage_of(cpu)) {
      if (hwloc_obj_type_is_dcache(object->type) != 0 && seen.insert(object).second)
        bytes += static_cast<std::int64_t>(object->attr->cache.size);
    }
  }
  return bytes;
}

// Arm processors often have no model's name.
std::string cpu_model() {
  for (const char* fact : {"CPUModel", "Architecture"}) {
    for (auto* object : lineage_of(thread_affinity().at(0))) {
      if (const char* value = hwloc_obj_get_info_by_name(object, fact)) return value;
    }
  }
  return "unknown";
}

}  // namespace twoclock
