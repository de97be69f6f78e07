name: conll2002_es
language: es
home: corpora/conll2002
files: {train: [esp.train], dev: [esp.testa], test: [esp.testb]}
terms: For research in the context of the CoNLL-2002 shared task only.
citation: >-
  Tjong Kim Sang (2002). Introduction to the CoNLL-2002 Shared Task: Language-Independent
  Named Entity Recognition. CoNLL.
