"""What every layer uses: diagnostics, errors, limits, paths and text."""
