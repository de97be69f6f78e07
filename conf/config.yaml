# The top-level keys and their defaults; docs/runs.md describes them.
defaults:
  - model: feature_crf
  - data: sample
  - features: null
  - sweep: null
  - _self_
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

encoding: null # the model's own
seed: 0
vectors: []
clusters: []
kb: [builtin]
threads: null # every core, shared among the jobs that run at once
name: null
save_model: true
force: false

hydra:
  output_subdir: null
  sweep:
    dir: "" # where a sweep keeps its working files; by default, in the cache
    subdir: .
  job:
    chdir: false
