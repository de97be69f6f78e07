# Your own files, in any format that nerbench reads. A missing dev or test is cut from train.
name: custom
language: en
train: null
dev: null
test: null
