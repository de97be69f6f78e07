"""What annotation tools export as JSON: a text, and mentions by character offsets."""

from typing import Any

from nerbench.corpus.documents import Document
from nerbench.corpus.formats.annotations import Annotation, annotated, best_fit, from_utf16
from nerbench.corpus.formats.reading import Place, Reading
from nerbench.corpus.formats.records import Record, checked, field, first_key, items

#: Where a record may list its mentions. The last is `nerbench tag --jsonl`'s.
SPAN_KEYS = ("spans", "entities", "label", "labels", "mentions")
_ATTEMPTS = ("annotations", "completions")


def read_spacy(record: Record, reading: Reading) -> None:
    """Read `[text, {"entities": ...}]`, or an object with "text" and a list of spans."""
    value = record.value
    if isinstance(value, list) and len(value) == 2:
        value = {**checked(value[1], dict, "what follows the text"), "text": value[0]}
    annotations = _listed(value, record.place, reading)
    _add(record, *best_fit([field(value, "text", str)], annotations), reading)


def read_doccano(record: Record, reading: Reading) -> None:
    """Read a doccano example, whose offsets count UTF-16 units."""
    text = field(record.value, first_key(record.value, ("text", "data")) or "text", str)
    _add(record, text, from_utf16(_listed(record.value, record.place, reading), text), reading)


def read_prodigy(record: Record, reading: Reading) -> None:
    """Read a Prodigy task that was accepted, with its own tokens if it has them."""
    value = record.value
    answer = field(value, "answer", str, "accept")
    if answer != "accept" and reading.options.labelled:
        reading.note(f'tasks with the answer "{answer}" skipped')
        return
    text = field(value, "text", str)
    _, annotations = best_fit([text], _listed(value, record.place, reading))
    spans = [
        (field(t, "start", int), field(t, "end", int)) for t in field(value, "tokens", list, ())
    ]
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    if edges != sorted(edges):
        raise ValueError('"tokens" overlap, or lie outside the text')
    offsets = [(start, end) for start, end in spans if text[start:end].strip()]
    document = Document(record.id, reading.tokenizer.sentences(text, offsets or None), text)
    reading.add(annotated(document, annotations, reading), record.place)


def read_label_studio(record: Record, reading: Reading) -> None:
    """Read a task's ground truth, or else its first annotation that was not cancelled."""
    task = record.value
    data = field(task, "data", dict)
    annotations: list[Annotation] = []
    if reading.options.labelled:
        given = items(task, key, dict) if (key := first_key(task, _ATTEMPTS)) else ()
        done = [each for each in given if not each.get("was_cancelled")]
        reading.note("cancelled annotations skipped", len(given) - len(done))
        if not done:
            reading.note("tasks without an annotation skipped")
            return
        reading.note("further annotations of the same task skipped", len(done) - 1)
        chosen = max(done, key=lambda each: bool(each.get("ground_truth")))
        results = items(chosen, "result", dict)
        spans = [value for r in results if "labels" in (value := field(r, "value", dict, {}))]
        reading.note("relations, choices and other results skipped", len(results) - len(spans))
        annotations = [each for span in spans for each in _annotations(span, record.place)]
    # The labelling interface names the text's key. Failing "text", the quotes or the length tell.
    texts = [value for value in data.values() if isinstance(value, str)]
    texts.sort(key=lambda text: (text is data.get("text"), len(text.split())), reverse=True)
    if not texts:
        raise ValueError('"data" holds no text')
    _add(record, *best_fit(texts, annotations), reading)


def _add(record: Record, text: str, annotations: list[Annotation], reading: Reading) -> None:
    document = reading.tokenizer.document(text, record.id)
    reading.add(annotated(document, annotations, reading), record.place)


def _listed(value: Any, place: Place, reading: Reading) -> list[Annotation]:
    key = first_key(value, SPAN_KEYS)
    spans = field(value, key, list) if key and reading.options.labelled else []
    kept = [s for s in spans if not isinstance(s, dict) or s.get("answer", "accept") == "accept"]
    reading.note("spans that were not accepted skipped", len(spans) - len(kept))
    return [annotation for span in kept for annotation in _annotations(span, place)]


def _annotations(span: Any, place: Place) -> list[Annotation]:
    """An annotation for each type of a span, which is a triple or an object."""
    if isinstance(span, list):
        span = dict(zip(("start", "end", "label"), span, strict=False))
    checked(span, dict, "each mention")
    start = field(span, first_key(span, ("start", "start_offset")) or "start", int)
    end = field(span, first_key(span, ("end", "end_offset")) or "end", int)
    key = first_key(span, ("label", "type", "labels")) or "label"
    names = items(span, key, str) if key == "labels" else (field(span, key, str),)
    quote = field(span, "text", str, None)
    if quote is not None and "\\n" in quote and key == "labels":
        quote = quote.replace("\\n", "\n")  # Label Studio escapes line ends twice.
    return [Annotation(((start, end),), name, place, quote) for name in names or ("",)]
