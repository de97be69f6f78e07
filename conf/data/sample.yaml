name: sample
language: en
home: pkg://nerbench/corpus/sample
files: {train: [train.conll], dev: [dev.conll], test: [test.conll]}
terms: MIT. Model-written and model-labelled, for trying the tool and not for ranking systems.
citation: The sample corpus of nerbench.
