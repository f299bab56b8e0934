"""Who wrote what, who knows what, and who they are. Plain records in, plain records out."""
