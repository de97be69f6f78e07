import pytest

from nerbench.corpus.documents import Document, Sentence
from nerbench.corpus.labels import decode_sentences
from nerbench.evaluation.alignment import Gold


def _documents(*lines):
    """One document of sentences written as "Ada/B-PER sails"."""
    rows = [[word.partition("/") for word in line.split()] for line in lines]
    labels = decode_sentences([[label or "O" for *_, label in row] for row in rows])
    tokens = [tuple(word for word, *_ in row) for row in rows]
    return [Document("story", tuple(map(Sentence, tokens, labels.mentions)))]


@pytest.fixture(scope="session")
def align():
    """Align predicted lines with gold ones."""
    return lambda gold, predicted: Gold(_documents(*gold)).align(_documents(*predicted))
