# The set of the experiment in the NERPy paper: the default, and the length of each word.
word:
  window: [-2, -1, 0, 1, 2]
  token_identity: {}
  word_shape: {}
  is_capitalized: {}
  all_caps: {}
  all_numeric: {}
  contains_number: {}
  is_punc: {}
  length_value: {}
  suffix: {min_length: 1, max_length: 4}
  word_vectors: {unit_length: true}
