# The features of Seyler et al. Each belongs to one of their four categories, whatever its group.
context:
  window: [-2, -1, 0, 1, 2]
  token_identity: {lowercase: true}
  word_shape: {}
  short_shape: {}
  pos: {}
word:
  window: [0]
  token_identity: {}
  prefix: {min_length: 3, max_length: 4}
  suffix: {min_length: 1, max_length: 4}
  recurrence: {reach: 4}
  sentence_start: {}
  conjunctions:  # Shapes in a window as sequences, as in Finkel et al., whom the paper follows.
    of:
      - shape[-2] shape[-1] shape[0]
      - shape[-1] shape[0] shape[1]
      - shape[0] shape[1] shape[2]
name:
  window: [0]
  name_frequency: {}
  pos_patterns: {}
kb:
  window: [-1, 0, 1]
  link_probability: {}
  type_probability: {smoothing: 1, by_case: true}
  type_position: {smoothing: 1, by_case: true}
  gazetteer_match: {outermost: true, by_type: true}
gazetteers:
  window: [0]
  gazetteer_match: {}
  gazetteer_words: {}
entity:
  window: [0]
  document_gazetteer: {}
