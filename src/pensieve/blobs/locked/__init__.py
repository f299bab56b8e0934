"""Write-once stores, behind one interface."""
