name: i2b2
language: en
home: corpora/i2b2
files:
  train: [train, concept_assertion_relation_training_data]
  test: [test]
obtain: >-
  The 2010 i2b2/VA data need a data use agreement: apply at https://n2c2.dbmi.hms.harvard.edu.
  Each split is a folder with the notes (.txt) and their concepts (.con).
terms: n2c2 data use agreement. The notes are clinical records and may not be shared.
citation: >-
  Uzuner, South, Shen and DuVall (2011). 2010 i2b2/VA challenge on concepts, assertions, and
  relations in clinical text. JAMIA 18(5).
