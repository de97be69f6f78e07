"""The tagger classes that a stored model may name: ours, and those of installed plugins."""

from importlib.metadata import EntryPoint, entry_points

from nerbench.errors import NerbenchError
from nerbench.models.protocol import Tagger

GROUP = "nerbench.taggers"

#: Stored models hold these names, so a class may move but its name must stay.
BUILT_IN = {
    "feature_crf": "nerbench.models.crf_tagger:CrfTagger",
    "two_pass_crf": "nerbench.models.passes:TwoPassTagger",
    "affix_lstm": "nerbench.models.affix_lstm.tagger:AffixLstmTagger",
}


def name_of(tagger: Tagger) -> str:
    """The name to store a tagger under.

    A class that nothing registers goes by `module:Class`, and loads once something does.
    """
    kind = type(tagger)
    path = f"{kind.__module__}:{kind.__qualname__}"
    for name, known in BUILT_IN.items():
        if known == path:
            return name
    # A plugin may register the class under a shorter path, through a package above its module.
    above = (e for e in entry_points(group=GROUP) if path.startswith(f"{e.module}."))
    return next((entry.value for entry in above if entry.load() is kind), path)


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
