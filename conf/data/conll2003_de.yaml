name: conll2003_de
language: de
home: corpora/conll2003_de
charset: latin-1
files:
  train: [deu.train, train.txt]
  dev: [deu.testa, valid.txt, dev.txt]
  test: [deu.testb, test.txt]
obtain: >-
  CoNLL-2003 German is licensed. Get the ECI Multilingual Text corpus (LDC94T5) from the
  Linguistic Data Consortium, and build the files with the labels and scripts at
  https://www.clips.uantwerpen.be/conll2003/ner/.
terms: The text is under the licence of the ECI Multilingual Text corpus, for research only.
citation: >-
  Tjong Kim Sang and De Meulder (2003). Introduction to the CoNLL-2003 Shared Task:
  Language-Independent Named Entity Recognition. CoNLL.
