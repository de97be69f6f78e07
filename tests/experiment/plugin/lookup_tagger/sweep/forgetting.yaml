fixed:
  model: lookup
grid:
  seed: [0, 1]
  model.memory: [0.5, 0.9]
