"""Requests that no training triplet makes. On these a head is held close to the plain sum."""

_FORMS = ("the same but {}", "make it {}", "is {}", "like this, only {}", "I want it {}", "now {}")
_REQUESTS = """
with long sleeves, with short sleeves, sleeveless, with a hood, with a collar, with a round neck, with a zip,
with buttons, with pockets, with laces, with a buckle, with straps, with a bow, with ruffles, with a logo,
with writing on it, with a picture of an animal, with flowers, with polka dots, with stars, with hearts, longer,
shorter, looser, tighter, wider, thinner, taller, smaller, bigger, darker, brighter, more colourful, more formal,
more sporty, more elegant, vintage, modern, shiny, see-through, fluffy, knitted, quilted, ripped, pleated,
made of leather, made of denim, made of wool, made of lace, made of wood, made of metal, made of glass,
made of stone, for winter, for summer, for a wedding, for a child, on a hanger, folded, lying on a bed,
seen from behind, seen from above, in close-up, far away, outdoors, indoors, at night, at sunset, in the rain,
in the snow, on a beach, in a forest, in a city, under water, in space, on fire, frozen, broken, empty, full, open,
closed, round, square, upside down, as a drawing, as a photograph, as a toy, as a cake, with a dog, with a cat,
with a horse, with a bird, with a car, with a bicycle, with a boat, with a ball, with food, with a tree,
with a house, with a hat, with glasses, with wings, with two of them, in a crowd, without people, happy, sad, angry,
surprised, in love, laughing, crying, asleep, running, jumping, flying, swimming, eating, dancing, old, young"""


def free_wording() -> list[str]:
    """Each request alone, and in one of the forms."""
    requests = [request.strip() for request in _REQUESTS.split(",")]
    return requests + [_FORMS[number % len(_FORMS)].format(request) for number, request in enumerate(requests)]
