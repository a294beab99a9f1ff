"""Unison (FudanCVL/Unison): its result folders, its eval files and its judge's log."""

BENCHMARK = "unison"
TASKS = ("IC", "UGG", "GGU", "ME")
