"""Lets PARC's scripts run in our own environment, which is newer than theirs and has no Gym."""

import random
from types import SimpleNamespace

import numpy as np
import torch


def plain(value):
    return value.item() if isinstance(value, np.generic) else value


def set_item(tensor, index, value, original=torch.Tensor.__setitem__):
    original(tensor, index, plain(value))


# PARC passes NumPy's scalars to these, as Python 3.8 and NumPy 1 allow.
random.seed = lambda number, original=random.seed: original(plain(number))
torch.Tensor.__setitem__ = set_item


class Box:
    def __init__(self, low, high, shape=None, dtype=np.float32):
        self.shape, self.dtype = tuple(shape or np.shape(low)), np.dtype(dtype)
        self.low, self.high = (np.full(self.shape, bound, dtype) for bound in (low, high))


spaces = SimpleNamespace(Box=Box)
