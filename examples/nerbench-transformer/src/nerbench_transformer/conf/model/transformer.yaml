# A fine-tuned Hugging Face token classifier.
_target_: nerbench_transformer.Transformer
