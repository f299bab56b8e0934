"""What every layer needs: errors, the data folder, settings, the durable database and workers."""
