# CoNLL-2003 English with its corrected test set.
name: conllpp
language: en
home: corpora/conllpp
files:
  train: [conllpp_train.txt, ../conll2003/eng.train, ../conll2003/train.txt]
  dev: [conllpp_dev.txt, ../conll2003/eng.testa, ../conll2003/valid.txt]
  test: [conllpp_test.txt]
obtain: >-
  CoNLL++ has the text of CoNLL-2003, which needs the Reuters agreement
  (https://trec.nist.gov/data/reuters/reuters.html). The corrected labels are at
  https://github.com/ZihanWangKi/CrossWeigh.
terms: The text is under the Reuters Corpus agreement, for research only.
citation: >-
  Wang, Shang, Liu, Lu, Liu and Han (2019). CrossWeigh: Training Named Entity Tagger from
  Imperfect Annotations. EMNLP-IJCNLP.
