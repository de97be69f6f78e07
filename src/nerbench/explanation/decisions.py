"""A CRF's decisions in a sentence, each with its runner-up and the terms of both scores."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import fsum
from typing import NamedTuple

import numpy as np

from nerbench.arrays import Integers
from nerbench.corpus.documents import Document, Mention
from nerbench.crf.chain import viterbi
from nerbench.errors import NerbenchError
from nerbench.explanation.rivals import runner_up
from nerbench.explanation.wording import in_words, whose
from nerbench.features.document_gazetteer import DocumentGazetteer
from nerbench.models.crf_tagger import CrfTagger
from nerbench.models.protocol import Tagger

TRANSITIONS = "transitions"


class Reason(NamedTuple):
    """What one attribute of `token` adds to the choice's score, and to the runner-up's."""

    category: str
    token: str
    text: str
    chosen: float
    runner_up: float

    @property
    def lead(self) -> float:
        """Its share of the margin."""
        return self.chosen - self.runner_up


@dataclass(frozen=True)
class Decision:
    """A mention, or a token left outside, whose `type` is None.

    The scores cover the tokens and transitions where the two paths differ. The rest cancels.
    """

    start: int
    end: int
    type: str | None
    #: The mentions that the runner-up has and the choice has not.
    instead: tuple[Mention, ...]
    reasons: tuple[Reason, ...]

    @property
    def score(self) -> float:
        """The sum of the reasons' weights for the choice."""
        return fsum(reason.chosen for reason in self.reasons)

    @property
    def runner_up_score(self) -> float:
        """The sum of the reasons' weights for the runner-up."""
        return fsum(reason.runner_up for reason in self.reasons)

    @property
    def margin(self) -> float:
        """The logarithm of how many times likelier the choice is than the runner-up."""
        return fsum(reason.lead for reason in self.reasons)

    def by_category(self) -> dict[str, list[Reason]]:
        """The reasons of each category of knowledge, the weightiest first."""
        groups = defaultdict(list)
        for reason in sorted(self.reasons, key=lambda reason: -abs(reason.lead)):
            groups[reason.category].append(reason)
        return dict(groups)


def linear(tagger: Tagger) -> CrfTagger:
    """The tagger, if its scores are sums of weights."""
    if not isinstance(tagger, CrfTagger):
        raise NerbenchError(
            "only a CRF can be explained: this model's scores are not sums of feature weights.\n"
            "Try feature_crf, knowledge_crf or knowledge_crf_plus."
        )
    return tagger


class Explainer:
    """Explains any sentence of one document, with the whole document as its context."""

    def __init__(self, tagger: Tagger, document: Document) -> None:
        self._tagger = linear(tagger)
        self._batch = self._tagger.batch([document.without_mentions()])
        self._design = self._tagger.design(self._batch)
        self._emissions = self._tagger.emissions(self._design)
        self._chain = self._tagger.chain.within(self._tagger.labels.constraints)
        self._best = viterbi(self._emissions, self._batch.bounds, self._chain)
        self._members = {
            (member.template.group, member.template.name): member
            for members in self._tagger.core.extractor.blocks
            for member in members
        }

    def decisions(self, sentence: int) -> list[Decision]:
        """One for each mention of a sentence, numbered from 0, and for each token outside them."""
        tokens = slice(*self._batch.bounds[sentence : sentence + 2].tolist())
        best = self._best[tokens]
        mentions = self._mentions(best)
        outside = [(token, token + 1, None) for token in np.flatnonzero(best == 0).tolist()]
        found, labels = [], self._tagger.labels
        for start, end, kind in sorted([*mentions, *outside], key=lambda span: span[0]):
            rival = runner_up(self._emissions[tokens], self._chain, labels, best, start, end)
            if rival is not None:
                instead = tuple(m for m in self._mentions(rival) if m not in mentions)
                reasons = tuple(self._reasons(tokens.start, best, rival))
                found.append(Decision(start, end, kind, instead, reasons))
        return found

    def _mentions(self, path: Integers) -> tuple[Mention, ...]:
        return self._tagger.labels.decode(path, np.array([0, len(path)]))[0]

    def _reasons(self, origin: int, best: Integers, rival: Integers) -> Iterator[Reason]:
        names, differs = self._tagger.labels.names, best != rival
        for place in np.flatnonzero(differs).tolist():
            for part in self._tagger.contributions(self._design, origin + place):
                member = self._members[part.group, part.feature]
                owner = origin + place + part.offset
                feature, text = member.template.feature, in_words(part.feature, part.name)
                if isinstance(feature, DocumentGazetteer):
                    text = feature.evidence(self._batch, member.source.resource, owner, part.name)
                if part.offset:
                    text = f'{whose(part.offset)}, "{self._word(owner)}": {text}'
                weights = part.scores[[best[place], rival[place]]].tolist()
                if any(weights):
                    yield Reason(feature.category, self._word(origin + place), text, *weights)
        for place in np.flatnonzero(differs[:-1] | differs[1:]).tolist():
            pairs = [tuple(path[place : place + 2]) for path in (best, rival)]
            text = ", against ".join(f"{names[a]} then {names[b]}" for a, b in pairs)
            weights = [float(self._chain.transitions[pair]) for pair in pairs]
            yield Reason(TRANSITIONS, self._word(origin + place + 1), text, *weights)

    def _word(self, token: int) -> str:
        return self._batch.tokens[token]
