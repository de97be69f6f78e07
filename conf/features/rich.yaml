# The default, and parts of speech, prefixes and Brown clusters where the run has them.
word:
  window: [-2, -1, 0, 1, 2]
  token_identity: {}
  word_shape: {}
  is_capitalized: {}
  all_caps: {}
  all_numeric: {}
  contains_number: {}
  is_punc: {}
  pos: {}
  prefix: {min_length: 1, max_length: 4}
  suffix: {min_length: 1, max_length: 4}
  word_vectors: {unit_length: true}
  brown_clusters: {use_prefixes: true, prefixes: [4, 6, 10, 20], use_full_paths: true}
