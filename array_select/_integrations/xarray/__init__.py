"""What the xarray accessor needs: from names to axes, and from results back to labelled ones."""
