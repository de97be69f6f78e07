"""Hydra configs, installed as `nerbench.conf`."""
