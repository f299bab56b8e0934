"""One module for each model API. See `rig.model.Dialect`."""
