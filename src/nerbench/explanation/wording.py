"""Attributes in words."""

from nerbench.features.registry import BUILT_IN

#: For the features whose attributes' names do not speak for themselves.
_PHRASES = {
    "bias": "the label's bias",
    "token_identity": 'is "{}"',
    "word_shape": "has the shape {}",
    "short_shape": "has the short shape {}",
    "is_capitalized": "is capitalised",
    "all_caps": "is in capitals",
    "contains_number": "has a digit",
    "all_numeric": "is a number",
    "is_punc": "is punctuation",
    "length_value": "has {} characters",
    "length_weight": "its length",
    "prefix": 'starts with "{}"',
    "suffix": 'ends in "{}"',
    "pos": "has the part of speech {}",
    "column": "has the tag {}",
    "word_vectors": "word vector",
    "document_vector": "the document's mean word vector",
    "brown_clusters": "is in Brown cluster {}",
    "sentence_start": "opens the sentence",
}


def in_words(feature: str, attribute: str) -> str:
    """What it means that a token has this attribute."""
    if feature in ("word_vectors", "brown_clusters") and attribute.startswith("unknown"):
        return f"{feature.replace('_', ' ')}: {attribute}"
    if feature not in BUILT_IN:
        return f"{feature}: {attribute}"
    return _PHRASES.get(feature, "{}").format(attribute)


def whose(offset: int) -> str:
    """Which token of the window an attribute belongs to."""
    if abs(offset) <= 1:
        return ("the word", "the next word", "the previous word")[offset]
    return f"the word {abs(offset)} {'after' if offset > 0 else 'before'}"
