name: conll2003
language: en
home: corpora/conll2003
files:
  train: [eng.train, train.txt, train.conll]
  dev: [eng.testa, valid.txt, dev.txt, valid.conll, dev.conll]
  test: [eng.testb, test.txt, test.conll]
obtain: >-
  CoNLL-2003 is licensed. Request the Reuters Corpus (RCV1) at
  https://trec.nist.gov/data/reuters/reuters.html, and build the files with the labels and
  scripts at https://www.clips.uantwerpen.be/conll2003/ner/.
terms: The text is under the Reuters Corpus agreement, for research only.
citation: >-
  Tjong Kim Sang and De Meulder (2003). Introduction to the CoNLL-2003 Shared Task:
  Language-Independent Named Entity Recognition. CoNLL.
