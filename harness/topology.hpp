#pragma once

// This node's CPUs, cores and caches, from hwloc.

#include <cstdint>
#include <string>
#include <vector>

namespace twoclock {

// As Linux numbers them, ascending.
using CpuSet = std::vector<int>;

// Such as "0-3,8".
std::string cpu_list(const CpuSet& cpus);

CpuSet thread_affinity();
void set_thread_affinity(const CpuSet& cpus);

// The CPUs grouped by physical core.
std::vector<CpuSet> cores_of(const CpuSet& cpus);

// The size of all data caches that serve any of these CPUs.
std::int64_t cache_bytes_of(const CpuSet& cpus);

std::string cpu_model();

// The CPUs that a PCI device is attached to. Empty if that is not known.
CpuSet cpus_near(const std::string& pci_address);

}  // namespace twoclock
