"""The many names of the usual types, so that a corpus's types can meet a base's."""

from functools import lru_cache

_SYNONYMS = {
    "PER": "per pers person people",
    "LOC": "loc location place",
    "ORG": "org organization organisation",
    "MISC": "misc miscellaneous",
    "EVENT": "event",
    "WORK": "work creativework workofart",
    "PRODUCT": "product",
}
_NARROWER = {
    "LOC": "gpe geo fac facility facilities city cities country countries",
    "ORG": "corporation company companies group team",
    "MISC": "event work product norp language law oth",
}
_STANDARD = {word: name for name, words in _SYNONYMS.items() for word in words.split()}
_FAMILY = {word: name for name, words in _NARROWER.items() for word in words.split()}


def standard_type(name: str) -> str:
    """Our name for a type, so that a user's "persons" joins PER. Others are put in upper case."""
    return _find(_STANDARD, name) or name.upper()


@lru_cache(maxsize=4096)
def family(name: str) -> str:
    """PER, LOC, ORG or MISC for a type that is a kind of one, else its plain name."""
    name = standard_type(name)
    return _find(_FAMILY, name) or _find(_STANDARD, name) or _plain(name).removesuffix("s")


def _find(table: dict[str, str], name: str) -> str | None:
    return table.get(_plain(name)) or table.get(_plain(name).removesuffix("s"))


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
