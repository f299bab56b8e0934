"""The parts of the manual that are written from the code: `python -m scripts.references`."""
