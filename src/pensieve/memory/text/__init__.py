"""What a page's title and text mean. Nothing here touches a database."""
