about: which algorithm trains a CRF best and soonest
fixed:
  model: feature_crf
grid:
  seed: [0, 1, 2]
  model.trainer: [native, lbfgs, l2sgd, ap, pa, arow]
