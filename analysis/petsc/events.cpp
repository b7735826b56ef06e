#include "analysis/petsc/events.hpp"

#include <algorithm>
#include <array>

#include "analysis/petsc/log_lines.hpp"

namespace twoclock {
namespace {

using enum Role;

#define IN_OUTER_SOLVER "SNESSolve,TaoSolve,EPSSolve,TSStep"
#define IN_SOLVER "KSPSolve," IN_OUTER_SOLVER
#define IN_PRECONDITIONER "PCApply," IN_SOLVER
#define IN_SETUP "PCSetUp,PCSetUpOnBlocks"
#define IN_CALLBACK "TSFunctionEval,SNESFunctionEval," IN_SOLVER
#define IN_JACOBIAN "TSJacobianEval,SNESJacobianEval"

// The first row that matches applies.
constexpr auto kEvents = std::to_array<KnownEvent>({
    {"TSStep", solver},
    {"TaoSolve", solver},
    {"EPSSolve", solver},
    {"SNESSolve", solver, "TSStep"},
    {"SNESLineSearch", solver, "SNESSolve"},
    {"SNESFunctionEval", callback, "SNESLineSearch," IN_OUTER_SOLVER},
    {"SNESJacobianEval", callback, IN_OUTER_SOLVER},
    {"TSFunctionEval", callback, "SNESFunctionEval," IN_OUTER_SOLVER},
    {"TSJacobianEval", callback, "SNESJacobianEval," IN_OUTER_SOLVER},
    {"MatFDColorApply", other, IN_JACOBIAN},
    {"MatFDColorFunc", callback, "MatFDColorApply"},
    {"DMPlexResidual*", other, IN_CALLBACK},
    {"DMPlexJacobian*", other, IN_JACOBIAN},
    {"KSPSolve", solver, IN_OUTER_SOLVER},
    {"PCSetUp", setup, IN_OUTER_SOLVER},
    {"PCSetUpOnBlocks", setup, "PCSetUp," IN_SOLVER},
    {"PCApply", solver, IN_SOLVER},
    {"PCApplyOnBlocks", solver, IN_PRECONDITIONER},
    {"KSPSolve_FS_*", solver, IN_PRECONDITIONER},
    {"KSPGMRESOrthog", solver, IN_SOLVER},
    {"MGSmooth Level*", solver, IN_PRECONDITIONER},
    {"MGResid Level*", solver, IN_PRECONDITIONER},
    {"MGInterp Level*", solver, IN_PRECONDITIONER},

    {"PCSetUp_GAMG+", setup_step, IN_SETUP},
    {"PCGAMGCreateG", setup_step, "PCSetUp_GAMG+," IN_SETUP},
    {"PCGAMGCreateL", setup_step, "PCSetUp_GAMG+," IN_SETUP},
    {"PCGAMGOptProl", setup_step, "PCSetUp_GAMG+," IN_SETUP},
    {"GAMG Coarsen", setup_step, "PCSetUp_GAMG+," IN_SETUP},
    {"GAMG: *", setup_step, IN_SETUP},
    {"GAMG PtAP", setup_step, "PCGAMGCreateL," IN_SETUP},
    {"GAMG smooth", setup_step, "PCGAMGOptProl," IN_SETUP},
    {"GAMG MIS/Agg", setup_step, "GAMG Coarsen," IN_SETUP},
    {"PCGAMG Squ*", setup_step, "GAMG Coarsen,GAMG: createProl," IN_SETUP},
    {"PCGAMG Gal*", setup_step, "GAMG PtAP,GAMG: partLevel," IN_SETUP},
    {"PCGAMG*", setup_step, "PCSetUp_GAMG+,GAMG: createProl," IN_SETUP},
    {"GAMG *", setup_step, "PCSetUp_GAMG+," IN_SETUP},
    {"MGSetup Level*", setup_step, IN_SETUP},
    {"MatPtAP", setup_step, "GAMG: partLevel," IN_SETUP},
    {"MatPtAP*", setup_step, "MatPtAP,GAMG PtAP,GAMG: partLevel," IN_SETUP},
    {"MatMatMult", setup_step, "GAMG smooth," IN_SETUP},
    {"MatMatMult*", setup_step, "MatMatMult,GAMG smooth," IN_SETUP},
    {"MatTrnMatMult", setup_step, "GAMG Coarsen," IN_SETUP},
    {"MatTrnMatMult*", setup_step, "MatTrnMatMult,GAMG Coarsen," IN_SETUP},
    {"MatCoarsen", setup_step, "GAMG MIS/Agg," IN_SETUP},
    {"MatLUFactor*", setup_step, IN_SETUP},
    {"MatILUFactor*", setup_step, IN_SETUP},
    {"MatICCFactor*", setup_step, IN_SETUP},
    {"MatChol*", setup_step, IN_SETUP},
    {"MatGetOrdering", setup_step, IN_SETUP},
    {"MatIncreaseOvrlp", setup_step, IN_SETUP},
    {"MatCreateSubMat*", setup_step, IN_SETUP},
    {"KSPSetUp", setup_step, IN_SETUP "," IN_OUTER_SOLVER},

    {"MatLoad", file},
    {"VecLoad", file},
    {"MatView", file},
    {"VecView", file},
    {"MatAssemblyBegin", meeting, IN_JACOBIAN ",MatLoad"},
    {"MatAssemblyEnd", other, IN_JACOBIAN ",MatLoad"},
    {"MatSetValuesCOO", other, IN_JACOBIAN},
    {"MatZeroEntries", other, IN_JACOBIAN},
    {"VecAssemblyBegin", meeting},
    {"SFSetUp", other},
    {"BuildTwoSidedF", meeting, "MatAssemblyBegin,VecAssemblyBegin"},
    {"BuildTwoSided", meeting, "BuildTwoSidedF,SFSetUp"},
    {"PetscBarrier", meeting},

    {"MatResidual", kernel, IN_PRECONDITIONER},
    {"MatSOR", kernel, IN_PRECONDITIONER},
    {"MatSolve", kernel, "PCApplyOnBlocks," IN_PRECONDITIONER},
    {"MatMultAdd", kernel, IN_PRECONDITIONER},
    {"MatMultTranspose", kernel, IN_PRECONDITIONER},
    {"MatMult", kernel, IN_SOLVER},
    {"MatMult MF", callback, "MatMult," IN_SOLVER},
    {"VecNormalize", other, IN_SOLVER},
    {"VecMDot", reduction, "KSPGMRESOrthog," IN_SOLVER},
    {"VecMAXPY", kernel, "KSPGMRESOrthog," IN_SOLVER},
    {"VecNorm", reduction, "VecNormalize," IN_SOLVER},
    {"VecDot", reduction, IN_SOLVER},
    {"VecTDot", reduction, IN_SOLVER},
    {"VecDotNorm2", reduction, IN_SOLVER},
    {"VecReduceComm", reduction, IN_SOLVER},
    {"VecReduceEnd", reduction, IN_SOLVER},
    {"VecPointwiseMult", kernel, IN_PRECONDITIONER},
    {"VecAXPY", kernel, IN_SOLVER},
    {"VecAYPX", kernel, IN_SOLVER},
    {"VecWAXPY", kernel, IN_SOLVER},
    {"VecAXPBYCZ", kernel, IN_SOLVER},
    {"VecScale", kernel, IN_SOLVER},
    {"VecCopy", kernel, IN_SOLVER},
    {"VecSet", kernel, IN_SOLVER},

    {"VecScatterBegin", halo_start, "MatMult," IN_CALLBACK},
    {"VecScatterEnd", halo_end, "MatMult," IN_CALLBACK},
    // In 3.12 to 3.14 a scatter also logs the calls that it makes.
    {"SFBcastOpBegin", halo_start, "VecScatterBegin," IN_CALLBACK},
    {"SFBcastOpEnd", halo_end, "VecScatterEnd," IN_CALLBACK},
    {"SFBcastBegin", halo_start, IN_CALLBACK},
    {"SFBcastEnd", halo_end, IN_CALLBACK},
    {"SFReduceBegin", halo_start, IN_CALLBACK},
    {"SFReduceEnd", halo_end, IN_CALLBACK},
    {"SFPack", other, "SFBcastOpBegin,VecScatterBegin,SFBcastBegin"},
    {"SFUnpack", other, "SFBcastOpEnd,VecScatterEnd,SFBcastEnd"},
    {"VecCopyFromSome", gpu_copy, "VecScatterBegin"},
    {"VecCUDACopy*", gpu_copy, IN_SOLVER},
    {"VecHIPCopy*", gpu_copy, IN_SOLVER},
    {"MatCUSPARSCopy*", gpu_copy, IN_SOLVER},
    {"MatHIPSPARSCopy*", gpu_copy, IN_SOLVER},
});

}  // namespace

const KnownEvent* find_event(std::string_view name) {
  const auto* found = std::ranges::find_if(kEvents, [&](const KnownEvent& event) {
    return event.pattern.ends_with('*')
               ? name.starts_with(event.pattern.substr(0, event.pattern.size() - 1))
               : name == event.pattern;
  });
  return found != kEvents.end() ? found : nullptr;
}

std::optional<int> multigrid_level_of(std::string_view name) {
  if (!name.starts_with("MG") || role_of(name) != solver) return std::nullopt;
  const auto level = amount_in(name.substr(name.rfind(' ') + 1));
  return level && *level < 100 ? std::optional(static_cast<int>(*level)) : std::nullopt;
}

}  // namespace twoclock
