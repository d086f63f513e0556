"""Usage: tweepy_v2.py filter|sample|rules"""

import os
import sys

import tweepy

from announce import announce
from firehose_tweepy import Firehose

URL, TOKEN = os.environ["FIREHOSE_URL"], os.environ["FIREHOSE_TOKEN"]


class Printer(tweepy.StreamingClient):
    def on_response(self, response: tweepy.StreamResponse) -> None:
        if post := response.data:  # None for a delete or a notice.
            author = response.includes["users"][0].username
            print(post.id, author, post.text, [rule.tag for rule in response.matching_rules])


client = Printer(TOKEN)
firehose = Firehose(client, URL)


def watch_rules() -> None:
    client.add_rules([tweepy.StreamRule("coffee -decaf", tag="drinks"), tweepy.StreamRule("東京")])
    client.filter(expansions="author_id", tweet_fields="created_at")


def watch_sample() -> None:
    firehose.params = {"percent": "100"}
    client.sample()


def edit_rules() -> None:
    def show() -> None:
        print("stored", sorted((rule.value, rule.tag) for rule in client.get_rules().data or []))

    print("dry run", client.add_rules(tweepy.StreamRule("dog"), dry_run=True).meta["summary"]["valid"])
    show()
    cat, _ = client.add_rules([tweepy.StreamRule("cat", tag="pets"), tweepy.StreamRule("from:7")]).data
    show()
    print("by id", [rule.value for rule in client.get_rules(ids=[cat.id]).data])
    refused = client.add_rules([tweepy.StreamRule("cat"), tweepy.StreamRule("(cat")])
    print("refused", sorted(error["title"] for error in refused.errors))
    print("deleted", client.delete_rules(cat).meta["summary"]["deleted"])
    show()


client.on_connect = announce
{"filter": watch_rules, "sample": watch_sample, "rules": edit_rules}[sys.argv[1]]()
