about: which of the three systems is best, over three seeds
grid:
  seed: [0, 1, 2]
  model: [feature_crf, knowledge_crf, affix_lstm]
