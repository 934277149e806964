__version__ = "0.2.0"
# What has expired is judged as of this day, so that no result depends on the clock.
RELEASE_DATE = "2026-12-31"
