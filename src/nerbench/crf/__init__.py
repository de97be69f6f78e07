"""Linear-chain CRFs on arrays alone: inference, optimisation and trainers."""
