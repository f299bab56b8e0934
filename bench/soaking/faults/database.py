"""A team's server loses its PostgreSQL: that crashes, or the network between them is cut."""

import time
from functools import partial

import psycopg

from soaking.faults import SEARCHES
from soaking.faults.relay import Relay
from soaking.ledger import User
from soaking.searching import Searcher, compare_with_fresh_index, some_queries
from soaking.site import Site, persisting
from soaking.world import at_work, attempt, check_ledgers, take_steps
from soaking.writers import Files, Pages, Records

from databases import running_postgres
from team_server import TeamServer


def _await_a_write(url: str) -> None:
    """A connection that is lost in a write holds locks, which others then wait for."""
    writing = "SELECT 1 FROM pg_stat_activity WHERE backend_xid IS NOT NULL"
    with psycopg.connect(url, autocommit=True) as connection:
        while not connection.execute(writing).fetchone():
            time.sleep(0.002)


def lost_database(site: Site, seed: int) -> None:
    with running_postgres(is_durable=True) as postgres, postgres.database() as url:
        relay = Relay(postgres.port)
        relayed = url.replace(f":{postgres.port}/", f":{relay.port}/")
        with TeamServer(site.home, relayed) as server:
            users: list[User] = [kind(site, seed) for kind in (Pages, Records, Files, Searcher)]
            take_steps(users, 20)
            for begin, end in [(postgres.stop, postgres.start)] * 3 + [(relay.cut, relay.mend)]:
                with at_work(users, pace=10):
                    _await_a_write(url)
                    begin()
                    time.sleep(5)
                    if server.http.get("/readyz").status_code != 503:
                        site.tally.breach("/readyz is well without the database")
                    end()
                for user in users:
                    attempt(site, partial(persisting, user.step))
            check_ledgers(users)
            for user in users:
                user.close()
            compare_with_fresh_index(site, some_queries(seed, [], SEARCHES), server.start)
