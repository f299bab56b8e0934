"""Search by meaning: joins the sources, the models and the vectors."""
