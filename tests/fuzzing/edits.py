"""Ways to damage a file: in its bytes, or in the values that it holds."""

import copy
import math
import re
from random import Random

import numpy as np

WORDS = (
    *b"0 -1 1e308 1e-320 1e38 nan inf -inf .nan None null true 99999999999999999999 0,5".split(),
    *b"[] {} [[ {{ *a &a ' \" # - : ; << !!int !!set !!binary \\".split(),
    *(b"", b"\n", b"\t", b"\0", b"\xff\xff\xff\x7f", "é²".encode(), b"x" * 300),
)
_ODD = (
    *(None, True, 0, -1, 2, 4096, 2**31, 2**63, 10**400, 0.5, -0.5, 1e-300, 1e30, 1e300),
    *(math.nan, math.inf, "", "None", "x", "0,5", "5e-5", "a\0b", "x" * 300, "~nobody-here/x"),
    *([], [0], [[]], [1.0, 2.0], [None, "x"], [10**6, 10**6], {}, {"x": 1}),
)
_RESHAPES = (
    lambda array: array[:0],
    lambda array: array[:1],
    lambda array: array[None],
    lambda array: array[..., :-1],
    lambda array: array.T,
    lambda array: array.reshape(-1),
    lambda array: array * 0,
    lambda array: array * -1.0,
    lambda array: array * 1e30,
    lambda array: array * 1e-30,
    lambda array: array * math.nan,
    lambda array: array > 0,
)
_NUMBER = re.compile(rb"(?<![\w.])-?\d*\.?\d+(?![\w.])")
_NUMBERS = b"0 0 0 1 -1 90 -180 0.001 1e-30 1e-320 5000 9e8 -9e8 1e38 1e308 1e999".split()
_TOKEN = re.compile(rb"[-+.\w]+")


def mutated(data: bytes, rng: Random) -> bytes:
    """With a few bytes or words changed, or a part cut off, dropped or repeated."""
    for _ in range(rng.choice((1, 1, 2, 4))):
        at = rng.randrange(len(data) + 1)
        end = at + rng.choice((1, 4, 40))
        kind = rng.randrange(8)
        if kind < 3 and (token := _TOKEN.search(data, at)):
            data = data[: token.start()] + rng.choice(WORDS) + data[token.end() :]
        elif kind < 6:
            data = data[:at] + rng.randbytes(1) + data[at + 1 :]
        else:
            data = data[:at] + rng.choice((b"", data[end:], data[at:end] + data[at:]))
    return data


def edited(tree, recipe: bytes):
    """A copy of nested dictionaries and lists. Each three bytes pick a place and a change to it."""
    tree = _copied(tree)
    for at in range(0, min(len(recipe), 18) - 2, 3):
        if not (places := list(_places(tree))):
            break
        holder, key = places[int.from_bytes(recipe[at : at + 2]) % len(places)]
        choice, value = recipe[at + 2], holder[key]
        if choice < 24:
            del holder[key]
        elif choice < 170 and getattr(value, "ndim", 0) > 0:
            with np.errstate(all="ignore"):
                holder[key] = _RESHAPES[choice % len(_RESHAPES)](value)
        else:
            holder[key] = copy.deepcopy(_ODD[choice % len(_ODD)])
    return tree


def renumbered(text: bytes, recipe: bytes) -> bytes:
    """Each three bytes pick a run of the text's numbers, and one to put in their places."""
    for at in range(0, min(len(recipe), 18) - 2, 3):
        if not (numbers := list(_NUMBER.finditer(text))):
            break
        first = int.from_bytes(recipe[at : at + 2]) % len(numbers)
        run, choice = divmod(recipe[at + 2], len(_NUMBERS))
        for number in reversed(numbers[first : first + (1, 1, 3, 9)[run % 4]]):
            text = text[: number.start()] + _NUMBERS[choice] + text[number.end() :]
    return text


def _copied(value):
    if isinstance(value, dict):
        return {key: _copied(item) for key, item in value.items()}
    return list(map(_copied, value)) if isinstance(value, list) else value


def _places(holder):
    for key in holder if isinstance(holder, dict) else range(min(len(holder), 4)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])
