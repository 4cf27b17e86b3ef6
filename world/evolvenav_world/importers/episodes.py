"""The episode files of a building folder that is imported."""

import re
from dataclasses import replace
from pathlib import Path

from evolvenav_world.datasets.episodes import Episode, read_episodes
from evolvenav_world.env.building import Building
from evolvenav_world.env.layout import Layout
from evolvenav_world.errors import UserError
from evolvenav_world.importers.source import Source
from evolvenav_world.world import check_episode

EPISODE_FILE = re.compile(r"episodes(_.+)?\.json", re.IGNORECASE)


def read_episode_files(folder: Path, layout: Layout, source: Source) -> dict[str, list[Episode]]:
    """By file name. A faulty file is left out with a warning, since it would make its whole split unreadable."""
    building, files = Building(folder.name, layout, dict), {}
    for file in sorted(folder.iterdir()):
        if match := EPISODE_FILE.fullmatch(file.name):
            try:
                files[f"episodes{match[1] or ''}.json"] = _checked(read_episodes(source.check_size(file)), building)
            except UserError as error:
                source.warn(f"{file.name} is not imported: {error}")
    return files


def _checked(episodes: list[Episode], building: Building) -> list[Episode]:
    if len({episode.id for episode in episodes}) < len(episodes):
        raise UserError("two episodes have the same id")
    for episode in episodes:
        check_episode(building, episode)
    return episodes


def moved_to(building_id: str, episodes: list[Episode]) -> list[Episode]:
    """The ids get a prefix, so that the building and its copy can share a split."""
    return [replace(episode, id=f"{building_id}_{episode.id}", building=building_id) for episode in episodes]
