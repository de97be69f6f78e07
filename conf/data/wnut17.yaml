name: wnut17
language: en
home: corpora/wnut17
files: {train: [wnut17train.conll], dev: [emerging.dev.conll], test: [emerging.test.annotated]}
terms: CC BY 4.0
citation: >-
  Derczynski, Nichols, van Erp and Limsopatham (2017). Results of the WNUT2017 Shared Task on
  Novel and Emerging Entity Recognition. W-NUT.
