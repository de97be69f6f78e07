"""Train, compare and ship named-entity taggers.

    corpus = nerbench.load_corpus("sample")
    pipeline = nerbench.fit(nerbench.FeatureCrf(), corpus.train)
    nerbench.score(corpus.test, pipeline.predict(corpus.test)).f1
    pipeline.save("my-model")
    nerbench.load("my-model").tag("Ada Quill flew to Lima.")

Each name is imported when it is first used, so that commands start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nerbench.corpus.documents import Document as Document
    from nerbench.corpus.documents import Mention as Mention
    from nerbench.corpus.documents import Sentence as Sentence
    from nerbench.corpus.encodings import Encoding as Encoding
    from nerbench.corpus.formats import ReadOptions as ReadOptions
    from nerbench.corpus.formats import read as read
    from nerbench.corpus.loading import load_corpus as load_corpus
    from nerbench.corpus.settings import DataSettings as DataSettings
    from nerbench.errors import NerbenchError as NerbenchError
    from nerbench.evaluation.scores import score as score
    from nerbench.experiment.presets import preset as preset
    from nerbench.experiment.results import frame as frame
    from nerbench.experiment.results import load_runs as load_runs
    from nerbench.models.affix_lstm import AffixLstm as AffixLstm
    from nerbench.models.feature_crf import FeatureCrf as FeatureCrf
    from nerbench.models.knowledge_crf import KnowledgeCrf as KnowledgeCrf
    from nerbench.models.protocol import FitOptions as FitOptions
    from nerbench.models.protocol import Model as Model
    from nerbench.models.protocol import Tagger as Tagger
    from nerbench.report.comparing import compare as compare
    from nerbench.report.folder import write_report as write_report
    from nerbench.report.sections import summarise as summarise
    from nerbench.shipping.annotating import annotate as annotate
    from nerbench.shipping.pipeline import Pipeline as Pipeline
    from nerbench.shipping.pipeline import TextMention as TextMention
    from nerbench.shipping.pipeline import fit as fit
    from nerbench.shipping.pipeline import load as load
else:  # Hidden from type checkers, which would take any misspelt name for valid.
    _EXPORTS = {
        "corpus.documents": ("Document", "Mention", "Sentence"),
        "corpus.encodings": ("Encoding",),
        "corpus.formats": ("ReadOptions", "read"),
        "corpus.loading": ("load_corpus",),
        "corpus.settings": ("DataSettings",),
        "errors": ("NerbenchError",),
        "evaluation.scores": ("score",),
        "experiment.presets": ("preset",),
        "experiment.results": ("frame", "load_runs"),
        "models.affix_lstm": ("AffixLstm",),
        "models.feature_crf": ("FeatureCrf",),
        "models.knowledge_crf": ("KnowledgeCrf",),
        "models.protocol": ("FitOptions", "Model", "Tagger"),
        "shipping.annotating": ("annotate",),
        "report.comparing": ("compare",),
        "report.folder": ("write_report",),
        "report.sections": ("summarise",),
        "shipping.pipeline": ("Pipeline", "TextMention", "fit", "load"),
    }
    _HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
