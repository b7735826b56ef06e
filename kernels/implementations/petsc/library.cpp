#include "kernels/implementations/petsc/library.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <format>
#include <iterator>
#include <regex>
#include <sstream>

#include "kernels/implementations/petsc/objects.hpp"
#include "parallel/errors.hpp"

namespace twoclock::petsc {
namespace {

// The user's own options come later, and so win.
std::string default_options(const PetscStart& start) {
  std::string options = "twoclock -no_signal_handler -options_left 0";
  if (start.backend == "openmp") return options;
  options += std::format(" -device_select {} -use_gpu_aware_mpi {:d}", start.gpu,
                         start.gpu_transport == Transport::gpu_aware);
  if (start.backend == "cuda" && PetscDefined(HAVE_CUDA))
    return options + " -vec_type cuda -mat_type aijcusparse";
  if (start.backend == "hip" && PetscDefined(HAVE_HIP))
    return options + " -vec_type hip -mat_type aijhipsparse";
  return options;
}

// By name, since the declarations would bring in the GPU toolkit's headers. PETSc sets the variable
// when it first uses the device.
void* default_stream(const std::string& backend) {
  const char* name = backend == "hip" ? "PetscDefaultHipStream" : "PetscDefaultCudaStream";
  const auto* stream = static_cast<void* const*>(dlsym(RTLD_DEFAULT, name));
  return stream != nullptr ? *stream : nullptr;
}

class Initialised {
 public:
  explicit Initialised(const std::string& command) {
    std::istringstream words(command);
    words_.assign(std::istream_iterator<std::string>(words), {});
    for (std::string& word : words_) pointers_.push_back(word.data());
    pointers_.push_back(nullptr);
    argc_ = static_cast<int>(words_.size());
    argv_ = pointers_.data();
    PETSC_CHECKED(PetscInitialize(&argc_, &argv_, nullptr, nullptr));
    PETSC_CHECKED(PetscPushErrorHandler(PetscReturnErrorHandler, nullptr));
  }
  ~Initialised() { static_cast<void>(PetscFinalize()); }
  Initialised(const Initialised&) = delete;
  Initialised& operator=(const Initialised&) = delete;

 private:
  // PETSc keeps pointers to these.
  std::vector<std::string> words_;
  std::vector<char*> pointers_;
  int argc_ = 0;
  char** argv_ = nullptr;
};

class Library final : public PetscLibrary {
 public:
  explicit Library(const PetscStart& start)
      : start_(start), petsc_(default_options(start) + " " + start.options) {
    OwnedVec vec;
    OwnedMat mat;
    OwnedKsp ksp;
    create(vec, PETSC_COMM_WORLD, 1);
    create(mat, PETSC_COMM_WORLD, 1, 1);
    PETSC_CHECKED(MatSetFromOptions(mat));
    create_with_jacobi(ksp, KSPCG, PETSC_COMM_WORLD);
    VecType vec_type = nullptr;
    MatType mat_type = nullptr;
    PETSC_CHECKED(VecGetType(vec, &vec_type));
    PETSC_CHECKED(MatGetType(mat, &mat_type));
    // Whether a Kokkos type is on the GPU depends on PETSc's Kokkos, so ask where the data lies.
    const PetscScalar* data = nullptr;
    PetscMemType memory = PETSC_MEMTYPE_HOST;
    PETSC_CHECKED(VecGetArrayReadAndMemType(vec, &data, &memory));
    PETSC_CHECKED(VecRestoreArrayReadAndMemType(vec, &data));
    types_ = {vec_type, mat_type, PetscMemTypeDevice(memory)};
    if (types_.on_gpu) types_.stream = default_stream(start.backend);
  }

  AnyAlgebra make(const AlgebraSettings& settings) override {
    require_served(settings);
    return make_algebra(settings, types_, transport());
  }

  std::unique_ptr<Ksp> make_ksp(const AlgebraSettings& settings, const KspSystem& system) override {
    require_served(settings);
    if (settings.transport != transport()) throw Unsupported(kOneTransport);
    return petsc::make_ksp(settings, types_, system);
  }

  std::map<std::string, std::string> versions() const override {
    return {{"petsc", std::format("{}.{}.{}{}", PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR,
                                  PETSC_VERSION_SUBMINOR, PetscDefined(USE_DEBUG) ? " debug" : "")},
            {"petsc_types", types_.vec + " " + types_.mat}};
  }

 private:
  Transport transport() const {
    return start_.backend != "openmp" ? start_.gpu_transport : Transport::mpi;
  }

  void require_served(const AlgebraSettings& settings) const {
    constexpr bool kDouble = std::is_same_v<PetscScalar, double>;
    if ((settings.precision == Precision::double_) != kDouble ||
        settings.index_bits != 8 * sizeof(PetscInt)) {
      throw Unsupported(std::format("this PETSc is built for {} precision and {}-bit indices",
                                    kDouble ? "double" : "single", 8 * sizeof(PetscInt)));
    }
    const bool wants_gpu = start_.backend != "openmp";
    const std::string mat_type = settings.mat_type.value_or(types_.mat);
    const bool gpu_matrix =
        std::regex_search(mat_type, std::regex("cusparse|hipsparse|kokkos|cuda|hip$"));
    if (wants_gpu ? !types_.on_gpu || !gpu_matrix : types_.on_gpu) {
      throw Unsupported(
          std::format("PETSc's types {} and {} do not run on the {} back end's device; choose "
                      "others with --petsc-options",
                      types_.vec, mat_type, start_.backend));
    }
  }

  PetscStart start_;
  Initialised petsc_;
  Types types_;
};

}  // namespace
}  // namespace twoclock::petsc

twoclock::PetscLibrary* twoclock::twoclock_start_petsc(const PetscStart& start) {
  try {
    return new petsc::Library(start);
  } catch (const petsc::Error& error) {
    throw InputError(std::format("--petsc-options: {}", error.what()));
  }
}
