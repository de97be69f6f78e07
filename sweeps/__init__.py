"""Sweep files, installed as `nerbench.sweeps`."""
