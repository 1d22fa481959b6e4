"""Pictures of where robots went."""

from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...controller.profile import Profile
from ...controller.util.arrays import Floats
from ...controller.util.files import PathLike
from ..lab import lab_of
from .figures import save_figure

TRACK_COLOUR, OUTLINE_COLOUR, FAILURE_COLOUR = "#0b6fc2", "#c9b48a", "#c62828"
MAX_COLUMNS = 3


class Track(NamedTuple):
    title: str
    outline: Sequence[Floats]
    positions_m: Floats
    failed: bool


def draw_tracks(tracks: Sequence[Track], profile: Profile, path: PathLike) -> None:
    columns = min(len(tracks), MAX_COLUMNS)
    rows = -(-len(tracks) // columns)
    width, height = (8.0, 4.5) if len(tracks) == 1 else (4.4 * columns, 3.8 * rows)
    figure = Figure((width, height), layout="constrained")
    for index, track in enumerate(tracks, 1):
        _draw_track(figure.add_subplot(rows, columns, index), track, profile)
    handles = {
        name: handle
        for axes in figure.axes
        for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=4, frameon=False)
    save_figure(figure, path)


def _draw_track(axes: Axes, track: Track, profile: Profile) -> None:
    for line in track.outline:
        line = lab_of(profile).outline_near(line, track.positions_m)
        axes.plot(*line.T, color=OUTLINE_COLOUR, linewidth=5, label=profile.task)
    axes.plot(*track.positions_m.T, color=TRACK_COLOUR, linewidth=1.4, label="robot")
    axes.plot(*track.positions_m[0], "o", color=TRACK_COLOUR, label="start")
    if track.failed:
        axes.plot(*track.positions_m[-1], "X", color=FAILURE_COLOUR, markersize=10, label="failed")
    axes.set_title(track.title, fontsize=10, parse_math=False)
    axes.set(xlabel="x, m", ylabel="y, m")
    axes.set_aspect("equal", adjustable="datalim")
    axes.spines[["top", "right"]].set_visible(False)
