"""Train, compare and ship named-entity taggers.

    corpus = nerbench.load_corpus("sample")
    pipeline = nerbench.fit(nerbench.FeatureCrf(), corpus.train)
    nerbench.score(corpus.test, pipeline.predict(corpus.test)).f1
    pipeline.save("my-model")
    nerbench.load("my-model").tag("Ada Quill flew to Lima.")

Each name of `__init__.pyi` is imported when it is first used, so that commands start quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
