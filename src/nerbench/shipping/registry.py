"""The tagger classes that a stored model may name: ours, and those of installed plugins."""

from importlib.metadata import EntryPoint, entry_points

from nerbench.errors import NerbenchError
from nerbench.models.protocol import Tagger

GROUP = "nerbench.taggers"

#: Stored models hold these names, so a class may move but its name must stay.
BUILT_IN = {
    "feature_crf": "nerbench.models.feature_crf:FeatureCrfTagger",
    "knowledge_crf": "nerbench.models.knowledge_crf:KnowledgeCrfTagger",
    "affix_lstm": "nerbench.models.affix_lstm.tagger:AffixLstmTagger",
}


def name_of(tagger: Tagger) -> str:
    """The name to store a tagger under.

    A class that nothing registers goes by `module:Class`, and loads once something does.
    """
    path = f"{type(tagger).__module__}:{type(tagger).__qualname__}"
    return next((name for name, known in BUILT_IN.items() if known == path), path)


def tagger_class(name: str) -> type[Tagger]:
    """The class stored as `name`. Nothing is imported unless an installed package registers it."""
    if name in BUILT_IN:
        entries = [EntryPoint(name, BUILT_IN[name], GROUP)]
    else:
        entries = [entry for entry in entry_points(group=GROUP) if entry.value == name]
    if not entries:
        raise NerbenchError(
            f'the model needs the tagger "{name}", which no installed package registers.\n'
            f'Install the plugin that trained it. It must list the class under "{GROUP}".'
        )
    found: type[Tagger] = entries[0].load()
    return found
