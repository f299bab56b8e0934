"""The durable tables as they are now. Only a migration in `migrations/` changes them."""

from sqlalchemy import MetaData

REVISION = "0014"

metadata = MetaData()
