#include "kernels/implementations/petsc/session.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <format>

#include "kernels/implementations/implementations.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

#ifdef TWOCLOCK_WITH_PETSC
constexpr bool kWithPetsc = true;
#else
constexpr bool kWithPetsc = false;
#endif

PetscLibrary* running = nullptr;

PetscLibrary& library() {
  if (running == nullptr) throw Unsupported("this build found no PETSc for its MPI and its Kokkos");
  return *running;
}

}  // namespace

PetscSession::PetscSession(const std::string& options, Transport gpu_transport,
                           const Communicator& ranks) {
  if (!kWithPetsc) return;
  void* start = nullptr;
  ranks.agree([&] {
    const auto path = std::filesystem::read_symlink("/proc/self/exe").parent_path() /
                      "../lib/libtwoclock_petsc.so";
    void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (module != nullptr) start = dlsym(module, "twoclock_start_petsc");
    if (start == nullptr) throw InputError(std::format("cannot load PETSc: {}", dlerror()));
  });
  library_.reset(reinterpret_cast<decltype(&twoclock_start_petsc)>(start)(
      {options, backend_name(), gpu_info().value_or(GpuInfo{}).ordinal, gpu_transport}));
  running = library_.get();
}

PetscSession::~PetscSession() { running = nullptr; }

std::map<std::string, std::string> PetscSession::versions() const {
  return library_ ? library_->versions() : std::map<std::string, std::string>{};
}

AnyAlgebra make_petsc(const AlgebraSettings& settings) { return library().make(settings); }

std::unique_ptr<Ksp> make_ksp(const AlgebraSettings& settings, const KspSystem& system) {
  return library().make_ksp(settings, system);
}

}  // namespace twoclock
