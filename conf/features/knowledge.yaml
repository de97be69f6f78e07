# The features of Seyler et al., in their four categories.
context:
  window: [-2, -1, 0, 1, 2]
  token_identity: {}
  word_shape: {}
  pos: {}
word:
  window: [0]
  prefix: {min_length: 3, max_length: 4}
  suffix: {min_length: 1, max_length: 4}
  recurrence: {reach: 4}
  sentence_start: {}
name:
  window: [0]
  name_frequency: {}
  pos_patterns: {}
kb:
  window: [-1, 0, 1]
  link_probability: {}
  type_probability: {}
  type_position: {}
gazetteers:
  window: [0]
  gazetteer_match: {}
entity:
  window: [0]
  document_gazetteer: {}
