"""Filters, orders and pages a table, in the same way whichever database holds it."""
