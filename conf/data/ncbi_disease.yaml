name: ncbi_disease
language: en
home: corpora/ncbi_disease
files: {train: [train.tsv], dev: [devel.tsv], test: [test.tsv]}
terms: Public domain
citation: >-
  Doğan, Leaman and Lu (2014). NCBI disease corpus: A resource for disease name recognition and
  concept normalization. Journal of Biomedical Informatics 47.
