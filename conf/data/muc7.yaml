name: muc7
language: en
home: corpora/muc7
files: {train: [train, train.sgml], test: [test, test.sgml]}
obtain: >-
  MUC-7 is licensed: get LDC2001T02 from the Linguistic Data Consortium. The named-entity keys of
  the training set are the train split, and those of the formal run the test split, each as one
  SGML file or a folder of them.
terms: LDC user agreement
citation: >-
  Chinchor (2001). Message Understanding Conference (MUC) 7, LDC2001T02. Linguistic Data
  Consortium.
