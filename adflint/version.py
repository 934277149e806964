__version__ = "0.3.0"
# What has expired is judged as of this day, so that no result depends on the clock.
RELEASE_DATE = "2027-01-01"
