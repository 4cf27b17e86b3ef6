"""A straight flight along one wall of the hallway."""

from typing import NamedTuple

from evolvenav_world.env.layout import Position
from evolvenav_world.houses.geometry import CAMERA_M, STOREY_M, Box, Side

RISERS = 16
RISE_M = STOREY_M / RISERS
TREAD_M = 0.26
RUN_M = (RISERS - 1) * TREAD_M
WIDTH_M = 1.15  # from the wall's centre line
LANDING_M = 0.65  # from an end of the flight to the viewpoint there


class Flight(NamedTuple):
    side: Side  # the stretch of wall beside it
    climb: int  # +1 if it rises towards the stretch's end, else -1

    @property
    def well(self) -> Box:
        """The space that it takes from either storey."""
        return self.side.box(0.0, WIDTH_M)

    @property
    def with_landings(self) -> Box:
        return self.side.longer(2 * LANDING_M).box(0.0, WIDTH_M + 0.3)

    def along_m(self, from_foot_m: float) -> float:
        return (self.side.start_m if self.climb > 0 else self.side.end_m) + self.climb * from_foot_m

    def stretch(self, first_m: float, last_m: float) -> Side:
        """The wall between two distances from the foot."""
        return self.side.part(*sorted((self.along_m(first_m), self.along_m(last_m))))

    def stations(self) -> list[Position]:
        """Where a camera stands: before the foot, on two of the steps, and past the head."""
        places = [(-LANDING_M, 0), (4.5 * TREAD_M, 5), (10.5 * TREAD_M, 11), (RUN_M + LANDING_M, RISERS)]
        points = [(self.side.point(self.along_m(from_foot_m), 0.7), step) for from_foot_m, step in places]
        return [(round(x, 3), round(y, 3), CAMERA_M + step * RISE_M) for (x, y), step in points]
