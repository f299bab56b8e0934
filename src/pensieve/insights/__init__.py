"""What all the work looks like: topics, the map and activity. Plain records in and out."""
