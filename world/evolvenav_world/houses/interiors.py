"""What each type of room holds, most important first. A group that finds no space is left out."""

import math
from collections.abc import Callable

from evolvenav_world.houses.groups import Designer, Group, mirrored
from evolvenav_world.houses.storey import Piece


def living_room(d: Designer) -> list[Group]:
    sofa = d.standing("sofa")
    table, side_table = d.before(sofa, "coffee table", 0.4), d.beside(sofa, "side table", 1)
    armchair = d.at("armchair", 1.45, table.y + 0.2, -math.pi / 2 - 0.2)
    extras = [[d.hung("painting")], [d.at("large rug", 0.0, 1.45)], [armchair], [mirrored(armchair)]]
    extras += [[side_table, d.on(side_table, "table lamp")], [d.beside(sofa, "floor lamp", -1)]]
    seating = Group([sofa, table, d.on(table, "flowers", 0.25), d.on(table, "book", -0.25)], extras, required=True)
    stand, hearth, piano = d.standing("tv stand"), d.standing("fireplace"), d.standing("piano")
    focal_points = [
        Group([stand, d.on(stand, "television")], [[d.beside(stand, "plant", 1)]], "opposite"),
        Group([hearth], [[d.hung("painting", bottom_m=1.4)]], "opposite"),
    ]
    others = [Group([piano, d.before(piano, "piano stool", 0.1)]), Group(d.row("bookcase", "bookcase"))]
    chosen = d.rng.sample(focal_points, d.rng.randint(1, 2)) + d.rng.sample(others, d.rng.randint(1, 2))
    return [seating, *chosen, d.single("tall plant"), d.display("console"), d.single("tall plant")]


def dining_room(d: Designer) -> list[Group]:
    table = d.at("dining table", 0.0, 0.0)
    chair = d.before(table, "dining chair", 0.0)
    near = [chair._replace(x=x) for x in (-0.6, 0.0, 0.6)]
    far = [seat._replace(y=-seat.y, facing_rad=0.0) for seat in near]
    lights = [d.over(table, "pendant", x) for x in (-0.45, 0.45)]
    core = [table, *near, *far, d.on(table, "flowers"), *lights]
    dining = Group(core, [[d.at("large rug", 0.0, 0.0)]], "middle", access_m=0.0, required=True)
    return [dining, d.display("sideboard"), d.single("tall plant"), d.single("floor lamp"), d.single("plant")]


def _kitchen_run(d: Designer, *kinds: str, required: bool) -> Group:
    units = d.row(*kinds)
    extras: list[list[Piece]] = []
    for unit in units:
        if unit.model.kind in ("counter", "sink"):
            extras.append([d.hung("wall cabinet", unit.x, 1.5)])
        if unit.model.kind == "stove":
            extras.append([d.hung("hood", unit.x, 1.72)])
        if unit.model.kind == "counter":
            extras += [[d.on(unit, "appliance", -0.2)], [d.on(unit, d.rng.choice(["fruit", "small plant"]), 0.27)]]
        if unit.model.kind == "drawers":
            extras.append([d.on(unit, "utensils")])
    return Group(units, extras, "corner", access_m=0.8, required=required)


def kitchen(d: Designer) -> list[Group]:
    island = d.at("island", 0.0, 0.0)
    stools = [d.before(island, "bar stool", 0.05)._replace(x=x) for x in (-0.35, 0.35)]
    return [
        _kitchen_run(d, "refrigerator", "counter", "stove", "drawers", required=True),
        _kitchen_run(d, "drawers", "sink", "counter", required=True),
        Group([island, d.on(island, "fruit"), *stools], place="middle", access_m=0.0),
        _kitchen_run(d, "counter", "drawers", required=False),
        d.on_wall("clock", 1.8),
        d.single("plant"),
    ]


def bedroom(d: Designer) -> list[Group]:
    single = d.rng.random() < 0.3
    bed = d.standing("single bed" if single else "double bed")
    stand = d.beside(bed, "nightstand", 1)
    bedside = [stand, d.on(stand, "table lamp")]
    extras = [bedside, [mirrored(piece) for piece in bedside], [d.hung("painting", bottom_m=1.3)]]
    return [
        Group([bed], [*extras, [d.at("large rug", 0.0, 1.75)]], required=True),
        d.single("wardrobe", access_m=0.6),
        d.display("dresser", d.rng.choice(["mirror", "painting"])),
        d.single(d.rng.choice(["toy", "dressing table"]) if single else "lounge chair", access_m=0.3),
        d.single("tall plant"),
    ]


def bathroom(d: Designer) -> list[Group]:
    return [
        Group([d.standing("vanity"), d.hung("mirror", bottom_m=1.15)], required=True),
        d.single(d.rng.choice(["bathtub", "bathtub", "shower"]), access_m=0.4),
        d.single("toilet", "wall", access_m=0.5, required=True),
        d.on_wall("towel rack", 0.95),
        d.rug("mat"),
        d.single(d.rng.choice(["plant", "basket"])),
    ]


def office(d: Designer) -> list[Group]:
    desk = d.standing("desk")
    core = [desk, d.on(desk, "computer"), d.on(desk, "desk lamp", 0.45), d.before(desk, "desk chair", 0.0)]
    return [
        Group(core, [[d.hung("painting", bottom_m=1.35)]], access_m=0.2, required=True),
        Group(d.row("bookcase", "bookcase")),
        d.single("lounge chair", access_m=0.3),
        *map(d.single, ["tall plant", "floor lamp", "filing cabinet"]),
        d.rug("large rug"),
    ]


def laundry_room(d: Designer) -> list[Group]:
    machines = Group(d.row("washing machine", "dryer"), [[d.hung("wall cabinet", bottom_m=1.5)]], required=True)
    return [machines, *map(d.single, ["shelves", "basket", "clothes horse"]), d.rug("mat")]


def gym(d: Designer) -> list[Group]:
    machine = d.single("exercise machine", required=True)
    return [machine, d.single("weight bench"), d.on_wall("mirror"), d.single("plant"), d.on_wall("towel rack", 1.0)]


def entryway(d: Designer) -> list[Group]:
    bench = Group([d.standing("bench")], [[d.hung("coat hooks", bottom_m=1.6)]])
    return [d.display("console", "mirror"), bench, d.single("tall plant"), d.rug("mat")]


def hallway(d: Designer) -> list[Group]:
    return [d.rug("runner"), d.display("console", d.rng.choice(["mirror", "painting"])), d.single("plant")]


INTERIORS: dict[str, Callable[[Designer], list[Group]]] = {
    interior.__name__.replace("_", " "): interior
    for interior in (living_room, dining_room, kitchen, bedroom, bathroom, office, laundry_room, gym, entryway, hallway)
}
