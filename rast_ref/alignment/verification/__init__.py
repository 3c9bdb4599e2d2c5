"""The tests that every hypothesis faces, and the refinement that comes before them."""
