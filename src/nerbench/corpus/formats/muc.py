"""MUC-7: untokenised news in SGML."""

import re

from nerbench.corpus.formats.annotations import annotated
from nerbench.corpus.formats.markup import marked_documents
from nerbench.corpus.formats.reading import Reading
from nerbench.corpus.formats.sources import Source

_ENTITIES = {"MD": "--", "AMP": "&", "LT": "<", "GT": ">", "QUOT": '"'}
#: The newswire's codes for typefaces and alignment.
_ENTITIES |= dict.fromkeys(("LR", "UR", "QL", "QR", "QC", "HT"), " ")
_ENTITY = re.compile(r"&([A-Za-z]+);")
#: Lines are wrapped; a paragraph opens with a tag, a blank line or an indented one.
_WRAP = re.compile(r"(?<!\n)\n(?!\s)")


def read_muc(source: Source, text: str, reading: Reading) -> None:
    """Read every part of each story but its identifiers."""
    for number, marked in enumerate(marked_documents(source.path, text, _unescape), 1):
        name = marked.id or f"{source.stem}-{number}"
        document = reading.tokenizer.document(_WRAP.sub(" ", marked.text), name)
        optional = sum(attributes.get("STATUS") == "OPT" for _, attributes in marked.mentions)
        reading.note("optional mentions kept as required", optional)
        annotations = [annotation for annotation, _ in marked.mentions]
        reading.add(annotated(document, annotations, reading), marked.place)


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda match: _ENTITIES.get(match[1].upper(), match[0]), text)
