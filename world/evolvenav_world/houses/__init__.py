"""Seeded homes to train in and to show. Generating needs only numpy; `houses.render` needs the rendering extra."""

from evolvenav_world.houses.house import House, generate_house
from evolvenav_world.houses.sight import Sighting

__all__ = ["House", "Sighting", "generate_house"]
