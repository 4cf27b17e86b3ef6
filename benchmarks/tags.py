"""Precision and recall of the demo's tags, against what the generator put in view:  python benchmarks/tags.py

The tags are those that ship, which `evolvenav data features` read from the panoramas. A claim is one name in one of a
panorama's 16 views, which look down or level. The truth comes from geometry, and knows only the things that the
generator names.
"""

from collections import Counter
from collections.abc import Iterable

from evolvenav_world.datasets.synthetic import DEMO_HOUSES, true_slots
from evolvenav_world.houses import generate_house
from evolvenav_world.views.captions import Slot
from evolvenav_world.views.landmarks import ROOMS, landmarks_in
from evolvenav_world.world import World

Claim = tuple[str, str, int, str]  # a house, a viewpoint, a view and a name


def claims(house: str, viewpoint: str, slots: tuple[Slot, ...]) -> set[Claim]:
    texts = (text for slot in slots for text in (slot.down, slot.middle))
    return {(house, viewpoint, view, name) for view, text in enumerate(texts) for name in landmarks_in(text)}


def row(label: str, tagged: set[Claim], true: set[Claim]) -> str:
    right = len(tagged & true)
    shares = (f"{100 * right / len(whole):.1f}" if whole else "" for whole in (tagged, true))
    return f"| {label} | {len(tagged):,} | {len(true):,} | {' | '.join(shares)} |"


def only(names: Iterable[str], *groups: set[Claim]) -> list[set[Claim]]:
    return [{claim for claim in group if claim[3] in names} for group in groups]


def main() -> None:
    world, tagged, true = World(), set(), set()
    for id, (seed, storeys) in DEMO_HOUSES.items():
        house, building = generate_house(seed, storeys), world.building(id)
        if {viewpoint.id: viewpoint.position for viewpoint in house.viewpoints} != building.positions:
            raise SystemExit(f"{id} is not the house that the generator makes of seed {seed}")
        for viewpoint in building.positions:
            tagged |= claims(id, viewpoint, building.captions(viewpoint))
            true |= claims(id, viewpoint, true_slots(house, viewpoint))
    things = {claim[3] for claim in tagged | true} - set(ROOMS)
    print(f"{len({claim[:2] for claim in true})} panoramas\n")
    print("| | Tagged | True | Precision | Recall |\n|---|---|---|---|---|")
    for label, names in (("Rooms", ROOMS), ("Things", things)):
        groups = only(names, tagged, true)
        print(row(f"{label}, by view", *groups))
        print(row(f"{label}, anywhere in the panorama", *({(*c[:2], 0, c[3]) for c in group} for group in groups)))
    for name, _ in Counter(sorted(claim[3] for claim in tagged | true)).most_common(20):
        print(row(name, *only([name], tagged, true)))


if __name__ == "__main__":
    main()
