"""What can be wrong with evaluation data."""

from skillc.base.diagnostics import rule

LEAK = rule(
    "W_LEAK",
    "A held-out prompt repeats a trigger or a train or dev prompt, so passing it shows nothing.",
    "Write a new held-out prompt, in words that the skill's author has not seen.",
)
