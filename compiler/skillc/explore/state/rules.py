"""Why a state or a patch is refused."""

from skillc.base.diagnostics import rule

STATE = rule(
    "E_STATE",
    "A state or patch is not JSON, or a state, now or after the patch, does not fit the pack's schema.",
    "Correct the state or the patch. Nothing was changed.",
)
STATE_KEY = rule(
    "E_STATE_KEY",
    "A state or patch has the key `__proto__`, `constructor` or `prototype`, which is unsafe in JavaScript.",
    "Give the key another name.",
)
STATE_SCHEMA = rule(
    "E_STATE_SCHEMA",
    "A pack's state schema is not a JSON Schema, or refers to something outside its own file.",
    "Correct the schema, and put what it refers to under `$defs`. skillc fetches no `$ref`.",
)
