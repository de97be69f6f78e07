about: whether affixes help, or only add parameters (Yadav et al.)
fixed:
  model: affix_lstm
grid:
  seed: [0, 1, 2]
variants:
  - {}
  - {model.affixes: false}
  # The characters get the 60 dimensions that the affixes had, 30 in each direction.
  - {model.affixes: false, model.character_hidden_size: 55}
  - {model.affix_threshold: 1}
