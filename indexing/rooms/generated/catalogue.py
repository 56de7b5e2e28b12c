"""The usual size and colours of everything a generated room can hold, under ScanNet's labels."""

from indexing.rooms.room import Colour, Vector

Palette = tuple[Colour, ...]

WHITE, BLACK, GREY, STEEL = (238, 237, 232), (38, 38, 42), (132, 134, 138), (178, 182, 186)
RED, BLUE, GREEN, YELLOW = (178, 52, 48), (58, 96, 168), (72, 132, 82), (226, 188, 62)
ORANGE, PURPLE, PINK, BEIGE = (222, 124, 52), (118, 78, 150), (226, 152, 170), (208, 190, 158)
OAK, PINE, WALNUT, EBONY = (158, 112, 68), (204, 166, 116), (112, 74, 48), (70, 48, 36)

WOOD: Palette = (OAK, OAK, PINE, WALNUT, WALNUT, EBONY, WHITE, BLACK)
PAINTED: Palette = (WHITE, WHITE, OAK, PINE, WALNUT, GREY, BLUE, GREEN, RED, BLACK)
BRIGHT: Palette = (RED, BLUE, GREEN, YELLOW, ORANGE, PURPLE, PINK)
FABRIC: Palette = (*BRIGHT, BLUE, RED, GREEN, GREY, GREY, BEIGE, WHITE, BLACK, WALNUT)
APPLIANCE: Palette = (WHITE, WHITE, STEEL, STEEL, BLACK)
PLASTIC: Palette = (BLACK, BLACK, GREY, WHITE, BLUE)
WALLS: Palette = (
    (236, 233, 226), (236, 233, 226), (226, 212, 186), (196, 198, 202), (160, 190, 218),
    (170, 200, 166), (238, 220, 150), (232, 190, 192), (192, 176, 214), (226, 168, 124),
)  # fmt: skip
BOARDS: Palette = ((186, 142, 96), (208, 174, 128), (134, 94, 62), (104, 74, 54))
TILES: Palette = ((226, 226, 222), (214, 204, 184), (190, 196, 200), (186, 208, 220))
CARPETS: Palette = ((128, 130, 136), (92, 108, 140), (150, 144, 134), (104, 126, 108))

# label: (width, depth, height), colours
CATALOGUE: dict[str, tuple[Vector, Palette]] = {
    "armchair": ((0.85, 0.85, 0.85), FABRIC),
    "backpack": ((0.34, 0.24, 0.46), (BLACK, *BRIGHT)),
    "ball": ((0.55, 0.55, 0.55), BRIGHT),
    "bathroom vanity": ((1.0, 0.52, 0.8), PAINTED),
    "bathtub": ((1.65, 0.76, 0.56), (WHITE,)),
    "bed": ((1.6, 2.05, 1.0), FABRIC),
    "bench": ((1.3, 0.4, 0.45), WOOD),
    "blackboard": ((2.4, 0.06, 1.15), ((48, 74, 60), BLACK)),
    "books": ((0.26, 0.2, 0.12), BRIGHT),
    "bookshelf": ((1.0, 0.34, 1.85), WOOD),
    "bottle": ((0.08, 0.08, 0.28), (GREEN, BLUE, WHITE)),
    "bowl": ((0.28, 0.28, 0.11), (WHITE, *BRIGHT)),
    "box": ((0.48, 0.4, 0.36), ((186, 148, 100), WHITE)),
    "cabinet": ((1.0, 0.45, 0.95), PAINTED),
    "chair": ((0.46, 0.48, 0.9), (*WOOD, RED, BLUE, GREEN, YELLOW)),
    "clock": ((0.34, 0.05, 0.34), (WHITE, BLACK, RED)),
    "coffee maker": ((0.22, 0.28, 0.34), (BLACK, STEEL, RED)),
    "coffee table": ((1.1, 0.58, 0.42), WOOD),
    "computer tower": ((0.2, 0.44, 0.44), (BLACK, GREY)),
    "copier": ((0.75, 0.62, 1.15), (WHITE, STEEL)),
    "couch": ((2.1, 0.92, 0.84), FABRIC),
    "curtain": ((0.42, 0.1, 2.1), FABRIC),
    "desk": ((1.4, 0.68, 0.75), WOOD),
    "dishwasher": ((0.6, 0.6, 0.88), APPLIANCE),
    "door": ((0.92, 0.06, 2.05), (WHITE, WHITE, OAK, WALNUT, PINE, GREY, BLUE, RED)),
    "dresser": ((1.15, 0.48, 0.9), WOOD),
    "end table": ((0.48, 0.48, 0.54), WOOD),
    "file cabinet": ((0.46, 0.58, 1.1), (GREY, BLACK, BEIGE, WHITE)),
    "fireplace": ((1.4, 0.4, 1.15), (WHITE, GREY, (160, 84, 62))),
    "guitar": ((0.38, 0.14, 1.0), (OAK, PINE, RED, BLACK)),
    "keyboard": ((0.42, 0.14, 0.03), (BLACK, WHITE)),
    "kitchen cabinets": ((1.2, 0.6, 0.86), PAINTED),
    "kitchen counter": ((1.2, 0.62, 0.04), (WHITE, BLACK, GREY, PINE)),
    "lamp": ((0.28, 0.28, 0.48), (WHITE, WHITE, BEIGE, YELLOW, GREEN, BLUE, RED)),
    "laptop": ((0.34, 0.26, 0.23), (STEEL, BLACK)),
    "laundry basket": ((0.46, 0.42, 0.55), (WHITE, BEIGE, BLUE, PINK)),
    "microwave": ((0.5, 0.36, 0.29), APPLIANCE),
    "mirror": ((0.65, 0.04, 0.85), ((196, 214, 222),)),
    "monitor": ((0.56, 0.16, 0.44), (BLACK, BLACK, STEEL)),
    "nightstand": ((0.46, 0.4, 0.54), WOOD),
    "office chair": ((0.6, 0.6, 1.02), (BLACK, BLACK, GREY, BLUE, RED, GREEN, ORANGE)),
    "ottoman": ((0.56, 0.56, 0.4), FABRIC),
    "piano": ((1.48, 0.62, 1.22), (BLACK, BLACK, WALNUT, WHITE)),
    "picture": ((0.8, 0.04, 0.58), BRIGHT),
    "pillow": ((0.56, 0.24, 0.26), (WHITE, WHITE, *FABRIC)),
    "plant": ((0.55, 0.55, 1.15), ((66, 128, 66), (88, 146, 70))),
    "pool table": ((2.3, 1.28, 0.82), (GREEN, GREEN, BLUE, RED)),
    "printer": ((0.44, 0.36, 0.24), (BLACK, WHITE, GREY)),
    "radiator": ((0.95, 0.11, 0.58), (WHITE, WHITE, GREY)),
    "recycling bin": ((0.38, 0.34, 0.55), (BLUE, BLUE, GREEN)),
    "refrigerator": ((0.78, 0.7, 1.8), (*APPLIANCE, RED)),
    "round table": ((1.1, 1.1, 0.75), WOOD),
    "rug": ((2.2, 1.6, 0.015), FABRIC),
    "shelf": ((0.95, 0.38, 1.5), (*WOOD, STEEL)),
    "shoes": ((0.24, 0.28, 0.11), (BLACK, WHITE, WALNUT, RED)),
    "shower": ((0.92, 0.92, 2.05), TILES),
    "shower curtain": ((0.7, 0.08, 1.9), (WHITE, *BRIGHT)),
    "sink": ((0.54, 0.44, 0.24), (WHITE,)),
    "stool": ((0.38, 0.38, 0.68), (*WOOD, RED, YELLOW)),
    "stove": ((0.7, 0.62, 0.98), APPLIANCE),
    "suitcase": ((0.44, 0.26, 0.72), (BLACK, *BRIGHT)),
    "table": ((1.6, 0.9, 0.75), WOOD),
    "toaster": ((0.28, 0.17, 0.19), (STEEL, BLACK, RED, WHITE)),
    "toilet": ((0.42, 0.7, 0.78), (WHITE,)),
    "toilet paper": ((0.12, 0.12, 0.12), (WHITE,)),
    "towel": ((0.44, 0.07, 0.66), (WHITE, WHITE, GREY, *BRIGHT)),
    "trash can": ((0.32, 0.32, 0.42), PLASTIC),
    "treadmill": ((0.8, 1.7, 1.3), (BLACK, GREY)),
    "tv": ((1.15, 0.12, 0.72), (BLACK,)),
    "tv stand": ((1.5, 0.42, 0.48), WOOD),
    "vase": ((0.2, 0.2, 0.42), (WHITE, *BRIGHT)),
    "wardrobe": ((1.25, 0.58, 2.0), WOOD),
    "washing machine": ((0.64, 0.64, 0.88), (WHITE, WHITE, STEEL)),
    "whiteboard": ((1.8, 0.06, 1.05), (WHITE,)),
    "window": ((1.25, 0.06, 1.2), ((200, 222, 236),)),
}
