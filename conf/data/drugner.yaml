# SemEval-2013 task 9.1. Its MedLine and DrugBank parts are also scored by themselves.
name: drugner
language: en
home: corpora/drugner
files:
  train: [DDICorpus-2013.zip/DDICorpus/Train, DDICorpus/Train]
  test:
    - DDICorpus-2013.zip/DDICorpus/Test/Test for DrugNER task
    - DDICorpus/Test/Test for DrugNER task
terms: CC BY-NC 4.0
citation: >-
  Herrero-Zazo, Segura-Bedmar, Martínez and Declerck (2013). The DDI corpus: An annotated corpus
  with pharmacological substances and drug-drug interactions. Journal of Biomedical
  Informatics 46(5).
