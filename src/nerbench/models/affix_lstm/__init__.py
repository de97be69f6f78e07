"""The affix BiLSTM-CRF of Yadav, Sharp and Bethard. Importing this does not import torch."""

from nerbench.models.affix_lstm.settings import AffixLstm

__all__ = ["AffixLstm"]
