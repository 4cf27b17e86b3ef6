"""Finds the files that describe a source, and reads them as their format asks."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evolvenav_world.env.layout import Layout
from evolvenav_world.errors import UserError
from evolvenav_world.files import read_json
from evolvenav_world.importers.album import Album, is_photo
from evolvenav_world.importers.drafting import draft_of
from evolvenav_world.importers.episodes import read_episode_files
from evolvenav_world.importers.marzipano import find_app_data, read_marzipano
from evolvenav_world.importers.pannellum import find_configs, read_pannellum
from evolvenav_world.importers.photos import read_photos
from evolvenav_world.importers.photospheres import framed_photo, read_photosphere
from evolvenav_world.importers.rows import Table, as_text
from evolvenav_world.importers.scripts import LIBRARY, PAGES, SCRIPTS, Script, read_script
from evolvenav_world.importers.source import Source, listing, name_key
from evolvenav_world.importers.tables import SPREADSHEETS, TABLES, WORKBOOKS, read_tables
from evolvenav_world.importers.tour import FORMATS, HEADERS, Draft, Tour, check_count
from evolvenav_world.views.captions import read_captions
from evolvenav_world.views.embeddings import EMBEDDINGS_FILE, read_embeddings

DEPTH = 3  # of folders that are searched: a zip of a Marzipano export has its data.js in the third


def read_source(path: Path) -> tuple[Draft, list[str]]:
    """With the warnings. A file is read alone. In a folder, the descriptions nearest to the top count."""
    search = TourFinder(Source(path if path.is_dir() else path.parent))
    levels = (sorted(path.glob("/".join(["[!.]*"] * depth))) for depth in range(1, DEPTH + 1))
    for paths in levels if path.is_dir() else [[path]]:
        if draft := search.read([file for file in paths if file.is_file()]):
            for error in search.near_misses.values():
                search.source.warn(f"a file is not used: {error}")
            return draft, list(search.source.warnings)
    causes = [*search.near_misses.values(), *search.strays.values()]
    raise causes[0] if causes else UserError(f"{path} holds nothing to import. {FORMATS}")


class TourFinder:
    """A file that cannot be read stops nothing while another may describe the building."""

    def __init__(self, source: Source):
        self.source = source
        self.near_misses: dict[Path, UserError] = {}  # files that seem to be meant for the tour
        self.strays: dict[Path, UserError] = {}  # the others, which are named only if nothing is found

    def read(self, files: list[Path]) -> Draft | None:
        if buildings := [file for file in files if name_key(file.name) == "building.json" and self._is_layout(file)]:
            return _read_building(_only(buildings), self.source)
        tour = self._read_scripts(files) or self._read_tables(files)
        return draft_of(tour, self.source) if tour else None

    @contextmanager
    def _trying(self, file: Path, is_near: bool) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            (self.near_misses if is_near else self.strays).setdefault(file, error)

    def _text(self, file: Path) -> str:
        """Empty if it cannot be read."""
        with self._trying(file, is_near=False):
            return self.source.read_text(file)
        return ""

    def _is_layout(self, file: Path) -> bool:
        if not (is_layout := '"viewpoints"' in self._text(file)):
            self.strays.setdefault(file, UserError(f"{file} is malformed: it has no viewpoints"))
        return is_layout

    def _read_scripts(self, files: list[Path]) -> Tour | None:
        pannellum: list[Script] = []
        marzipano: list[Script] = []
        for file in files:
            suffix = file.suffix.lower()
            if suffix not in (*SCRIPTS, ".json") or LIBRARY.fullmatch(file.name):
                continue
            text = self._text(file)
            if suffix in PAGES or "scenes" in text or "pannellum" in text or "panorama" in text:  # spares libraries
                with self._trying(file, is_near="scenes" in text):
                    script = read_script(file, self.source)
                    if suffix not in PAGES and find_app_data(script):
                        marzipano.append(script)
                    elif find_configs(script):
                        pannellum.append(script)
        if not (scripts := _distinct(pannellum) or marzipano):
            return None
        _only([script.file for script in scripts])
        for file in (scripts[0].file, *scripts[0].loaded):
            self.near_misses.pop(file, None)
            self.source.check_encoding(file)
        for error in scripts[0].errors:
            self.source.warn(f"a script is not used: {error}")
        return (read_pannellum if pannellum else read_marzipano)(scripts[0], self.source)

    def _read_tables(self, files: list[Path]) -> Tour | None:
        files = [file for file in files if file.suffix.lower() in TABLES]
        found = {}
        for folder in dict.fromkeys(file.parent for file in files):
            album = Album(folder, self.source)
            tables = [table for file in files if file.parent == folder for table in self._tables(file, album)]
            if any(map(album.is_described_by, tables)):
                found[folder] = self._related(tables, album), album
            else:
                for table in tables:
                    self._explain(table, album)
        if not found:
            return None
        tables, album = found[_only(list(found))]
        for file in dict.fromkeys(table.file for table in tables):
            if file.suffix.lower() not in WORKBOOKS:
                self.source.check_encoding(file)
        return read_photos(tables, album, self.source)

    def _tables(self, file: Path, album: Album) -> list[Table]:
        suffix = file.suffix.lower()
        is_near = suffix in (".csv", ".tsv", ".txt", ".json") and album.is_named_in(self._text(file))
        with self._trying(file, is_near):
            tables = read_tables(file, self.source)
            for table in tables:
                if not table.rows and (suffix in SPREADSHEETS or is_near):
                    with self._trying(file, is_near or album.is_named_in(table.untitled_text)):
                        raise UserError(f"{file}{table.sheet} has no rows under a header with {HEADERS}")
            return [table for table in tables if table.rows]
        return []

    def _related(self, tables: list[Table], album: Album) -> list[Table]:
        """Those that describe the photos, then those that give them names or link them by such names."""
        related = [table for table in tables if album.is_described_by(table) or album.is_titled_by(table)]
        related.sort(key=lambda table: not album.is_described_by(table))
        names = {name_key(row.peek(column)) for table in related for row in table.rows for column in ("id", "name")}
        for table in [table for table in tables if table not in related]:
            ends = {name_key(row.peek("to")) for row in table.rows} - {""}
            if ends & names:
                related.append(table)
            else:
                self._explain(table, album)
        return related

    def _explain(self, table: Table, album: Album) -> None:
        """Why a table with a known header describes nothing."""
        first, texts = table.rows[0], [as_text(cell.value) for row in table.rows for cell in row.cells]
        with self._trying(table.file, any(map(is_photo, texts)) or album.is_named_in("\n".join(texts))):
            if name := next(filter(None, map(first.peek, ("photo", "from", "id", "name"))), None):
                album.find(first, name)
            titles = listing([repr(cell.title) for cell in first.cells])
            raise UserError(f"{table.file}{table.sheet} has the columns {titles}, and needs {HEADERS}")


def _distinct(scripts: list[Script]) -> list[Script]:
    """Without those that a page among them loads."""
    loaded = {path.resolve() for script in scripts for path in script.loaded}
    return [script for script in scripts if script.file.resolve() not in loaded]


def _only(paths: list[Path]) -> Path:
    if len(paths) > 1:
        raise UserError(f"{paths[0]} and {paths[1]} each describe a building: import one of them")
    return paths[0]


def _read_building(file: Path, source: Source) -> Draft:
    layout = read_json(file, Layout)
    check_count(file, len(layout.viewpoints))
    captions, panoramas = (source.find(file.parent, name) for name in ("captions.json", "panoramas"))
    shown = [viewpoint.id for viewpoint in layout.viewpoints] if panoramas.is_dir() else []
    pictures = {id: framed_photo(read_photosphere(source.find(panoramas, f"{id}.jpg"), source)) for id in shown}
    embeddings = source.find(file.parent, EMBEDDINGS_FILE)
    return Draft(
        layout,
        pictures,
        read_captions(source.check_size(captions)) if captions.exists() else None,
        read_embeddings(embeddings, {viewpoint.id for viewpoint in layout.viewpoints}) if embeddings.exists() else None,
        read_episode_files(file.parent, layout, source),
    )
