"""Put the views of one or more layouts together, as a picture."""

from mdscli.errors import DataError, UsageError
from mdscli.plots.overlay import overlay_panel
from mdscli.plots.picture import Panel, Picture
from mdscli.plots.scene import Scene, Style
from mdscli.plots.text import file_name, legible
from mdscli.plots.views import VIEWS, captions

ACROSS = 3  # panels in a row


def wrapped(panels: list[Panel]) -> list[list[Panel]]:
    """Break panels into rows. Four make a square."""
    across = 2 if len(panels) == 4 else ACROSS
    return [panels[start : start + across] for start in range(0, len(panels), across)]


def panel_count(views: list[str], layout_count: int) -> int:
    """Return how many panels a picture will have. All its layouts share one overlay."""
    return sum(1 if view == "overlay" else layout_count * VIEWS[view].panel_count for view in views)


def compose(
    scenes: list[Scene], reference: Scene | None, views: list[str], style: Style, title: str
) -> Picture:
    """Draw each view of each scene. An overlay comes first, and puts them all on the reference."""
    own_views = [view for view in views if view != "overlay"]
    rows = _rows(scenes, own_views, style) if own_views else []
    if "overlay" in views:
        base, *others = scenes if reference is None else [reference, *scenes]
        if not others:
            raise UsageError("an overlay needs two layouts; name another, or give --reference")
        overlay = overlay_panel(base, others, style)
        if len(scenes) == 1 and rows:
            rows[0].insert(0, overlay)
        else:
            rows.insert(0, [overlay])
    played = scenes[0].played
    notes = [legible(note, 200) for note in dict.fromkeys(style.notes)]
    return Picture(rows, title, notes, [] if played is None else captions(scenes[0], played))


def _rows(scenes: list[Scene], views: list[str], style: Style) -> list[list[Panel]]:
    """Give each layout a row if there are several, with several views. Else wrap the panels."""
    rows = []
    for scene in scenes:
        row = [panel for view in views for panel in VIEWS[view].draw(scene, style)]
        if not row:
            raise DataError(f"{scene.layout.name}: no pair has a known distance, so there is nothing to draw")
        if len(scenes) > 1:
            row[0].title = file_name(scene.layout.name)
        rows.append(row)
    if len(scenes) > 1 and len(views) > 1:
        return rows
    return wrapped([panel for row in rows for panel in row])
