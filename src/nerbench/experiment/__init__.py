"""The config schema, one run, sweeps and the MLflow record."""
