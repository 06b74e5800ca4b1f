"""Stateful imitations of each network's HTTP API, on loopback.

    with FakeMastodon() as fake:
        fake.add_account("alice")
        fake.add_post("alice", "the kettle sings")
        settings = Settings(sources=(fake.address("alice"),), **fake.settings)
        fake.fail_next(Fault.DROP_AFTER, on="POST")
        ...
        assert [post.text for post in fake.published()] == [...]

`server` has the HTTP side and the faults; `network` has the accounts and posts.
"""
