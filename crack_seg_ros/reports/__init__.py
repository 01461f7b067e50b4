"""A stored survey as tables, GIS files and a page."""
