"""Cracks and sections read off the map; their events; the store."""
