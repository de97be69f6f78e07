about: which label encoding is best, with little data and with much (Lignos)
fixed:
  model: feature_crf
grid:
  seed: [0, 1, 2, 3, 4]
  data.fraction: [0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5,
                  0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1.0]
  encoding: [io, iob1, bio, bilou]
