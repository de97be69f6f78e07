import pytest

from nerbench.corpus.documents import sentences_of
from nerbench.corpus.formats import ReadOptions, read


@pytest.fixture(scope="session")
def load(tmp_path_factory):
    """Save text, bytes or a dictionary of files, and read them back as a corpus."""

    def save_and_read(contents, name="corpus.txt", **options):
        folder = tmp_path_factory.mktemp("corpus")
        files = contents if isinstance(contents, dict) else {name: contents}
        for file, data in files.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(data if isinstance(data, bytes) else data.encode())
        return read(folder if files is contents else folder / name, ReadOptions(**options))

    return save_and_read


@pytest.fixture(scope="session")
def names():
    """The text and type of each mention in a reading."""
    return lambda reading: [
        (sentence.text_of(mention), mention.type)
        for sentence in sentences_of(reading.documents)
        for mention in sentence.mentions
    ]


@pytest.fixture(scope="session")
def tokens():
    """The tokens of each sentence in a reading."""
    return lambda reading: [list(sentence.tokens) for sentence in sentences_of(reading.documents)]
