context:
  window:
  - -2
  - -1
  - 0
  - 1
  - 2
  token_identity:
    lowercase: true
  short_shape: {}
  pos: {}
near:
  window:
  - -1
  - 0
  - 1
  word_vectors:
    unit_length: true
    scale: 2
  brown_clusters:
    use_prefixes: true
    prefixes:
    - 4
    - 6
    - 10
    - 20
    use_full_paths: true
  suffix:
    min_length: 3
    max_length: 3
  type_position:
    smoothing: 1
    by_case: true
  type_probability:
    smoothing: 1
    by_case: true
  gazetteer_match:
    outermost: true
    by_type: true
word:
  window:
  - 0
  token_identity: {}
  word_shape: {}
  prefix:
    min_length: 2
    max_length: 4
  suffix:
    min_length: 1
    max_length: 4
  sentence_start: {}
  name_frequency: {}
  gazetteer_words: {}
  gazetteer_match: {}
conj:
  window:
  - 0
  conjunctions:
    of:
    - shape[-1] shape[0] shape[1]
    - word[-1] shape[0]
    - shape[0] word[1]
    - shape[-2] shape[-1] shape[0]
    - shape[0] shape[1] shape[2]
doc:
  window:
  - 0
  other_occurrences:
    of:
    - word[-1]
    - word[1]
    - shape[-1] shape[1]
  document_case: {}
  first_word: {}
  sentence_shape: {}
  longer_names: {}
e:
  window:
  - 0
  document_gazetteer: {}
  label_consistency: {}
  neighbouring_mentions: {}
  acronyms: {}

