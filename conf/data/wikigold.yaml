# It has no official splits, so dev and test are cut from the one file.
name: wikigold
language: en
home: corpora/wikigold
files: {train: [wikigold.conll.txt]}
terms: CC BY 4.0
citation: >-
  Balasuriya, Ringland, Nothman, Murphy and Curran (2009). Named Entity Recognition in Wikipedia.
  Workshop on The People's Web Meets NLP.
