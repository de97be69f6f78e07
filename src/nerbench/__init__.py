"""Train, compare and ship named-entity taggers."""
