// A PETSc program as a user would write it: solves A x = A 1 for the matrix in a binary file, and
// prints the iterations and the true residual.

#include <petscksp.h>

int main(int argc, char** argv) {
  Mat a = nullptr;
  Vec b = nullptr;
  Vec x = nullptr;
  Vec product = nullptr;
  KSP ksp = nullptr;
  PetscViewer file = nullptr;
  PetscInt iterations = 0;
  PetscReal b_norm = 0;
  PetscReal residual = 0;
  // Each call adds its error code, and so any failure shows in the exit status.
  int errors = PetscInitialize(&argc, &argv, nullptr, nullptr);
  errors += PetscViewerBinaryOpen(PETSC_COMM_WORLD, argv[1], FILE_MODE_READ, &file);
  errors += MatCreate(PETSC_COMM_WORLD, &a);
  errors += MatLoad(a, file);
  errors += MatCreateVecs(a, &x, &b);
  errors += VecDuplicate(b, &product);
  errors += VecSet(x, 1);
  errors += MatMult(a, x, b);
  errors += KSPCreate(PETSC_COMM_WORLD, &ksp);
  errors += KSPSetOperators(ksp, a, a);
  errors += KSPSetFromOptions(ksp);
  errors += KSPSolve(ksp, b, x);
  errors += KSPGetIterationNumber(ksp, &iterations);
  errors += MatMult(a, x, product);
  errors += VecAXPY(product, -1, b);
  errors += VecNorm(product, NORM_2, &residual);
  errors += VecNorm(b, NORM_2, &b_norm);
  errors += PetscPrintf(PETSC_COMM_WORLD, "%d %.9e\n", static_cast<int>(iterations),
                        static_cast<double>(residual / b_norm));
  errors += PetscFinalize();
  return errors == 0 ? 0 : 1;
}
