about: the three systems on five label-balanced folds of the training documents
fixed:
  data.folds: 5
grid:
  data.fold: [0, 1, 2, 3, 4]
  model: [feature_crf, knowledge_crf, affix_lstm]
