"""Results for people: tables, overlays and the HTML report."""
