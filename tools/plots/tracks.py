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
WATER_COLOUR, BOTTOM_COLOUR = "#e6f2fa", "#8f8574"
MAX_COLUMNS = 3


class Track(NamedTuple):
    title: str
    outline: Sequence[Floats]
    positions_m: Floats
    failed: bool
    side_view_m: Floats | None = None
    """(points, 3): the distance gone, the robot's depth and the bottom's."""


def draw_tracks(tracks: Sequence[Track], profile: Profile, path: PathLike) -> None:
    columns = min(len(tracks), MAX_COLUMNS)
    rows = -(-len(tracks) // columns)
    width, height = (8.0, 4.5) if len(tracks) == 1 else (4.4 * columns, 3.8 * rows)
    side_view_m = tracks[0].side_view_m if len(tracks) == 1 else None
    if side_view_m is not None:
        rows, height = 2, 6.5
    figure = Figure((width, height), layout="constrained")
    for index, track in enumerate(tracks, 1):
        _draw_track(figure.add_subplot(rows, columns, index), track, profile)
    if side_view_m is not None:
        _draw_side_view(figure.add_subplot(rows, columns, 2), side_view_m)
    handles = {
        name: handle
        for axes in figure.axes
        for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=4, frameon=False)
    save_figure(figure, path)


def _draw_side_view(axes: Axes, side_view_m: Floats) -> None:
    gone_m, depth_m, bottom_m = side_view_m.T
    lowest_m = bottom_m.max(initial=0) + 0.3
    axes.fill_between(gone_m, 0, bottom_m, color=WATER_COLOUR, linewidth=0)
    axes.fill_between(gone_m, bottom_m, lowest_m, color=BOTTOM_COLOUR, linewidth=0, label="bottom")
    axes.plot(gone_m, depth_m, color=TRACK_COLOUR, linewidth=1.4)
    axes.set(xlabel="distance gone, m", ylabel="depth, m", ylim=(lowest_m, 0))
    axes.set_title("From the side", fontsize=10)
    axes.margins(x=0.01)
    axes.spines[["top", "right"]].set_visible(False)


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
