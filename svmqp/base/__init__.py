"""What every layer uses: errors, input validation, limits, settings, threads, compilation and file output."""
