about: how long, and how frequent, an affix should be (Yadav et al.)
fixed:
  model: affix_lstm
grid:
  model.affix_length: [2, 3, 4]
  model.affix_threshold: [10, 15, 20, 25, 50, 75, 100, 150, 200]
