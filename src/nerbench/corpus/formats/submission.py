"""Writing the submission format of the DrugNER task (SemEval-2013 9.1)."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from nerbench.corpus.documents import Document, Sentence, sentences_of, with_sentences
from nerbench.corpus.formats.drugner import SENTENCE_END
from nerbench.corpus.formats.reading import Reading
from nerbench.errors import NerbenchError
from nerbench.storage import atomic_text


def with_task_text(labelled: Reading, task: Reading) -> list[Document]:
    """The task's documents, which have ids and offsets, with another file's mentions."""
    given = [(n, s) for n, s in enumerate(sentences_of(labelled.documents)) if s.tokens]
    sentences = sentences_of(task.documents)
    wanted = [number for number, sentence in enumerate(sentences) if sentence.tokens]
    for (origin, sentence), number in zip(given, wanted, strict=False):
        if sentence.tokens != sentences[number].tokens:
            raise labelled.place(origin).error(f"the tokens differ from {task.place(number)}.")
        sentences[number] = sentences[number].with_mentions(sentence.mentions)
    if len(given) != len(wanted):
        raise NerbenchError(f"the input has {len(given)} sentences, and the task {len(wanted)}.")
    return with_sentences(task.documents, sentences)


def write_submission(path: Path, documents: Sequence[Document]) -> None:
    """Write a line for each mention: sentence id, offsets with inclusive ends, text and type."""
    with atomic_text(path) as file:
        for document in documents:
            for sentence in document.sentences:
                file.writelines(_submitted(sentence, document.text))


def _submitted(sentence: Sentence, text: str | None) -> Iterator[str]:
    offsets = sentence.offsets
    if text is None or offsets is None or sentence.id is None:
        raise NerbenchError(
            "a DrugNER submission needs the sentence ids and offsets of the task's XML.\n"
            "Convert that XML or JSONL made from it, or name it with --text."
        )
    origin = text.rfind(SENTENCE_END, 0, offsets[0][0]) + 1 if offsets else 0
    found = [(((offsets[m.start][0], offsets[m.end - 1][1]),), m.type) for m in sentence.mentions]
    for fragments, name in sorted([*found, *((m.fragments, m.type) for m in sentence.unaligned)]):
        spans = ";".join(f"{start - origin}-{end - 1 - origin}" for start, end in fragments)
        words = " ".join(text[start:end] for start, end in fragments).replace("|", " ").split()
        yield f"{sentence.id}|{spans}|{' '.join(words)}|{name}\n"
