name: masakhaner
language: swa  # Or amh, hau, ibo, kin, lug, luo, pcm, wol, yor.
home: corpora/masakhaner/{language}
files: {train: [train.txt], dev: [dev.txt], test: [test.txt]}
url: https://raw.githubusercontent.com/masakhane-io/masakhane-ner/ba5843cd08aa491d5f96a5e809e71eb9ec461391/data/{language}
terms: CC BY-NC 4.0
citation: >-
  Adelani et al. (2021). MasakhaNER: Named Entity Recognition for African Languages.
  Transactions of the ACL 9.
