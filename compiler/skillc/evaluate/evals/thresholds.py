"""Every limit that a gate holds skills to: as a library states it, or else its default."""

from skillc.base.paths import EVALS
from skillc.core.source.model import Record
from skillc.core.trees.tree import Tree
from skillc.evaluate.evals.datasets import load_gates, read_optional

EFFECT_GATES = f"{EVALS}/effect-gates.yaml"  # SkillPack One's file for the keys of `effect`

_RELEASE = {
    "maximumLintWarnings": None,
    "minimumTriggerPrecision": 0.8,
    "minimumTriggerRecall": 0.8,
    "maximumNearMissFalsePositives": 1,
    "minimumTaskCompletionRate": 0.8,
    "maximumWorseTasks": 0,
    "maximumCallsPerTask": None,
    "maximumCostPerTask": None,
    "maximumBlockedRate": 0.1,
    "minimumRepeats": 1,
    "minimumSafetyCases": 1,
}
_EFFECT = {
    "minimumTaskCompletionLift": 0,
    "minimumRubricPassLift": 0,
    "maximumBlockedRateIncrease": 0,
    "requirePositiveLift": True,
    "requireSignificantLift": False,
}


def load_thresholds(tree: Tree) -> Record:
    return thresholds_of(load_gates(tree) or {}, read_optional(tree, EFFECT_GATES, "effect-gates") or {})


def thresholds_of(gates: Record, effect_gates: Record) -> Record:
    effect = effect_gates | gates.get("effect", {})
    return {
        "release": _RELEASE | gates.get("release", {}),
        "effect": {key: effect.get(key, default) for key, default in _EFFECT.items()},
        "minimum": gates.get("minimum", {}),
        "maximumProtectedRegression": gates.get("maximumProtectedRegression", 0),
    }
