"""The model card: a page that tells whoever receives a model what it is and how good."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from nerbench.escaping import escape_markdown
from nerbench.shipping.about import About
from nerbench.wording import percent

_USE = """\
## Use

```sh
nerbench tag THIS_FOLDER text.txt
```

```python
import nerbench

nerbench.load("THIS_FOLDER").tag("Some text.")
```

The folder needs nothing else but nerbench, and the plugin that trained it if one did.
It holds no code. Its files, this one too, are checked against `model.json` when it is loaded.
It may hold words of its training data, names among them."""


def model_card(about: About, resources: Mapping[str, Path]) -> str:
    """The card, in Markdown."""
    data = {
        "Corpus": about.corpus,
        "Language": about.language,
        "Mention types": ", ".join(about.types),
        "Terms": about.terms or "Not recorded: ask whoever owns the training data.",
        "Citation": about.citation,
    }
    sections = {
        "Training data": _list(data),
        "Scores": _scores(about.scores),
        "Notes": "\n".join(f"- {_text(note)}" for note in about.notes),
        "Bundled resources and their terms": _resources(resources),
        "Settings": _list(about.settings),
        "Provenance": _list(about.provenance),
    }
    title = f"# Named-entity tagger: {_text(about.system)}".rstrip(": ")
    written = [f"## {heading}\n\n{body}" for heading, body in sections.items() if body]
    return "\n\n".join([title, _USE, *written]) + "\n"


def _scores(scores: Mapping[str, float]) -> str:
    measures = ("precision", "recall", "f1")
    groups = sorted(key.removesuffix("/f1") for key in scores if key.endswith("/f1"))
    if not groups:
        return "None were recorded."
    rows = [
        [_text(group), *(_percent(scores.get(f"{group}/{measure}")) for measure in measures)]
        for group in groups
    ]
    table = [["", "Precision", "Recall", "F1"], ["---", "--:", "--:", "--:"], *rows]
    return "Exact match, in percent. Expect less on other kinds of text.\n\n" + _table(table)


def _resources(resources: Mapping[str, Path]) -> str:
    from nerbench.knowledge.base import MANIFEST, KnowledgeBase

    facts = {
        f"{role} ({folder.name})": KnowledgeBase(folder).terms
        if (folder / MANIFEST).exists()
        else "under the terms of the file that it was made from"
        for role, folder in resources.items()
    }
    return _list(facts)


def _percent(share: float | None) -> str:
    return "" if share is None else percent(share)


def _table(rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _list(facts: Mapping[str, object], indent: str = "") -> str:
    lines = []
    for name, value in facts.items():
        if isinstance(value, Mapping) and value:
            lines.append(f"{indent}- {_text(name)}:\n{_list(value, indent + '  ')}")
        elif value != "":
            lines.append(f"{indent}- {_text(name)}: {_text(value)}")
    return "\n".join(lines)


def _text(value: object) -> str:
    return escape_markdown(str(value).strip())
