# da_ddt is downloaded. The files of other treebanks are at https://github.com/UniversalNER.
name: uner
treebank: da_ddt
home: corpora/uner/{treebank}
files:
  train: ["{treebank}-ud-train.iob2"]
  dev: ["{treebank}-ud-dev.iob2"]
  test: ["{treebank}-ud-test.iob2"]
terms: CC BY-SA 4.0 for da_ddt. Each treebank has its own licence.
citation: >-
  Mayhew et al. (2024). Universal NER: A Gold-Standard Multilingual Named Entity Recognition
  Benchmark. NAACL. For da_ddt also Plank, Jensen and van der Goot (2020). DaN+: Danish Nested
  Named Entities and Lexical Normalization. COLING.
