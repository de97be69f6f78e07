# A baseline: each word, its neighbours and their shapes.
word:
  window: [-1, 0, 1]
  token_identity: {}
  word_shape: {}
