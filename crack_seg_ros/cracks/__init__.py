"""From a mask to measured, tracked and drawn cracks."""
