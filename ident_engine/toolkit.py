"""Everything that a plugin's parts may use of the engine, beside `hooks` and `errors`."""

from ident_engine import limits
from ident_engine.arrays import Array, IntArray, Mask
from ident_engine.capabilities import (
    Blinds,
    ChecksFamily,
    HasFormula,
    HasGradient,
    HasJacobian,
    Measures,
    Merges,
    Penalised,
    Reframes,
    ResizesInputs,
    ResizesUnits,
    Scans,
    SizesItself,
    TrainsJointly,
    Trims,
    has_units,
    is_linear_in_parameters,
    offers,
)
from ident_engine.contracts import (
    Candidates,
    ComparisonTest,
    Criterion,
    Exporter,
    Family,
    Ordering,
    Ranking,
    RegressorGenerator,
    Scheme,
    Sensitivity,
    Split,
    Step,
    Trainer,
    Trial,
    Verdict,
)
from ident_engine.data.dataset import Dataset
from ident_engine.data.design import available, bridged, complete_rows, design_matrix, evenly
from ident_engine.data.regressors import (
    Combination,
    Lag,
    Regressor,
    increments_of,
    lags_of,
    memory_of,
)
from ident_engine.data.sampling import stretches
from ident_engine.fitting.fit import Fit, Status
from ident_engine.fitting.fitter import Fitter, best_of, cleaned_residuals, cleaned_target
from ident_engine.fitting.judges import refitted, row_losses, splits_of
from ident_engine.fitting.loss import VARIANCE_FLOOR, Loss, LossName, fitted_loss, robust_spread
from ident_engine.fitting.net import Net, evaluate, gradient, jacobian
from ident_engine.fitting.problem import Problem
from ident_engine.model.model import Model
from ident_engine.model.program import Program
from ident_engine.numerics.blocks import add_gram, gram_of, row_blocks
from ident_engine.numerics.compiling import compiled
from ident_engine.numerics.least_squares import (
    DEPENDENT,
    regress,
    solve_factored,
    stand_in,
    triangular_factor,
)
from ident_engine.procedure.context import Context
from ident_engine.procedure.settings import Settings
from ident_engine.procedure.steps import (
    ModelStep,
    TargetStep,
    current_problem,
    families_to_try,
    proposed,
    require_pairing,
    run_on,
)
from ident_engine.procedure.study import HeldOut, Study
from ident_engine.procedure.wording import evidence, names, part_name, size_text
from ident_engine.registry.options import part
from ident_engine.simulation.predictor import Predictor
from ident_engine.simulation.segments import (
    free_run_errors,
    free_run_segments,
    root_mean_square,
    rows_of,
    runs_of,
)
from ident_engine.simulation.simulator import Simulator
from ident_engine.text import Cell, counted, listing

__all__ = [
    "DEPENDENT",
    "VARIANCE_FLOOR",
    "Array",
    "Blinds",
    "Candidates",
    "Cell",
    "ChecksFamily",
    "Combination",
    "ComparisonTest",
    "Context",
    "Criterion",
    "Dataset",
    "Exporter",
    "Family",
    "Fit",
    "Fitter",
    "HasFormula",
    "HasGradient",
    "HasJacobian",
    "HeldOut",
    "IntArray",
    "Lag",
    "Loss",
    "LossName",
    "Mask",
    "Measures",
    "Merges",
    "Model",
    "ModelStep",
    "Net",
    "Ordering",
    "Penalised",
    "Predictor",
    "Problem",
    "Program",
    "Ranking",
    "Reframes",
    "Regressor",
    "RegressorGenerator",
    "ResizesInputs",
    "ResizesUnits",
    "Scans",
    "Scheme",
    "Sensitivity",
    "Settings",
    "Simulator",
    "SizesItself",
    "Split",
    "Status",
    "Step",
    "Study",
    "TargetStep",
    "Trainer",
    "TrainsJointly",
    "Trial",
    "Trims",
    "Verdict",
    "add_gram",
    "available",
    "best_of",
    "bridged",
    "cleaned_residuals",
    "cleaned_target",
    "compiled",
    "complete_rows",
    "counted",
    "current_problem",
    "design_matrix",
    "evaluate",
    "evenly",
    "evidence",
    "families_to_try",
    "fitted_loss",
    "free_run_errors",
    "free_run_segments",
    "gradient",
    "gram_of",
    "has_units",
    "increments_of",
    "is_linear_in_parameters",
    "jacobian",
    "lags_of",
    "limits",
    "listing",
    "memory_of",
    "names",
    "offers",
    "part",
    "part_name",
    "proposed",
    "refitted",
    "regress",
    "require_pairing",
    "robust_spread",
    "root_mean_square",
    "row_blocks",
    "row_losses",
    "rows_of",
    "run_on",
    "runs_of",
    "size_text",
    "solve_factored",
    "splits_of",
    "stand_in",
    "stretches",
    "triangular_factor",
]
