"""Show a search: record its trace, then step through it on a page, or draw it with `rast_ref.explain.figures`."""

from rast_ref.explain.animation import write_gif
from rast_ref.explain.api import backdrops, demo, record, replay
from rast_ref.explain.recording import Recording
from rast_ref.explain.walkthrough import page, write_page

__all__ = ["Recording", "backdrops", "demo", "page", "record", "replay", "write_gif", "write_page"]
