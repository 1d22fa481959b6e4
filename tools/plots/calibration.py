"""Draws a calibration's measurements and its fit."""

from matplotlib.figure import Figure

from ...calibration.result import Calibration
from ...controller.util.files import PathLike
from .figures import save_figure

MAX_POINTS = 4000


def draw_fit(calibration: Calibration, path: PathLike) -> None:
    plots = calibration.plots
    figure = Figure(figsize=(10, 1 + 3.2 * len(plots)), layout="constrained")
    figure.suptitle(f"Verdict: {calibration.verdict}")
    for index, plot in enumerate(plots, 1):
        axes = figure.add_subplot(len(plots), 1, index)
        colours: dict[str, str] = {}
        for series in plot.series:
            is_new = series.label not in colours
            every = len(series.x) // MAX_POINTS + 1
            axes.plot(
                series.x[::every],
                series.y[::every],
                "-" if series.fitted else ".",
                color=colours.setdefault(series.label, f"C{len(colours)}"),
                alpha=1 if series.fitted else 0.55,
                markersize=4,
                label=series.label if is_new else None,
            )
        for number, (start, end) in enumerate(plot.shaded):
            axes.axvspan(start, end, color="0.9", label=None if number else "held back")
        if plot.log_y:
            axes.set_yscale("symlog", linthresh=10)
        axes.set(title=plot.title, xlabel=plot.x_label, ylabel=plot.y_label)
        axes.grid(alpha=0.3)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    save_figure(figure, path)
