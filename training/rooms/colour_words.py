"""What people might call a clean colour. Near a border between two words, either is drawn."""

from random import Random

import numpy as np

from indexing.rooms.room import Colour
from zoo.rooms.objects import oklab

_TYPICAL: tuple[tuple[Colour, tuple[str, ...]], ...] = (
    ((30, 30, 32), ("black", "black", "black", "dark")),
    ((85, 87, 90), ("dark gray", "gray")),
    ((135, 136, 138), ("gray", "grey")),
    ((185, 187, 190), ("gray", "light grey", "silver")),
    ((238, 238, 235), ("white",)),
    ((215, 198, 168), ("beige", "beige", "cream", "tan")),
    ((200, 162, 112), ("wooden", "light wood", "light brown", "brown", "beige")),
    ((150, 105, 62), ("brown", "brown", "wooden")),
    ((88, 58, 40), ("brown", "dark brown", "dark wood", "wooden")),
    ((190, 45, 42), ("red",)),
    ((125, 35, 40), ("red", "dark red")),
    ((228, 128, 45), ("orange",)),
    ((232, 170, 122), ("orange", "light orange", "beige")),
    ((230, 195, 55), ("yellow",)),
    ((240, 224, 150), ("yellow", "light yellow")),
    ((70, 140, 75), ("green",)),
    ((42, 78, 56), ("green", "dark green")),
    ((165, 200, 160), ("green", "light green")),
    ((105, 130, 105), ("green",)),
    ((55, 95, 175), ("blue",)),
    ((30, 45, 95), ("blue", "dark blue")),
    ((90, 110, 145), ("blue",)),
    ((165, 198, 225), ("blue", "light blue")),
    ((118, 72, 155), ("purple",)),
    ((190, 172, 215), ("purple", "light purple")),
    ((228, 145, 170), ("pink",)),
    ((235, 192, 197), ("pink", "light pink")),
)
_STRETCH = np.array([1, 2, 2])  # hue decides a word more than lightness does
_POINTS = oklab(np.array([rgb for rgb, _ in _TYPICAL])) * _STRETCH
_SPREAD = 0.04


def colour_words(rgb: Colour, rng: Random) -> str:
    distances = np.square(_POINTS - oklab(np.array(rgb)) * _STRETCH).sum(1)
    odds = np.exp((distances.min() - distances) / (2 * _SPREAD**2))
    return rng.choice(rng.choices(_TYPICAL, odds.tolist())[0][1])
