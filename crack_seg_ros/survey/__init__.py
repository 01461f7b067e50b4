"""Every crack once, in millimetres: the crack map, its store and its reports."""
