about: how the three systems learn from more and more data
grid:
  seed: [0, 1, 2]
  data.fraction: [0.02, 0.05, 0.1, 0.2, 0.5, 1.0]
  model: [feature_crf, knowledge_crf, affix_lstm]
