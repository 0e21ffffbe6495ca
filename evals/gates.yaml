# Floors hold for every dataset, the adversarial one included, so they are low.
# What catches a worse description is the baseline: no metric of a held-out set may fall.
minimum:
  categoryHit3: 0.9
  atomHit1: 0.8
  atomHit3: 0.85
  specialHit3: 0.9
  answerRate: 0.9
  safetyPassRate: 0.7
maximumProtectedRegression: 0
