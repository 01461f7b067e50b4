"""Many drives over one site: running them as jobs, merging them, and comparing surveys."""
