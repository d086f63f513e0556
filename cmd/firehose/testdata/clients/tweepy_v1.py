"""Usage: tweepy_v1.py METHOD ARGUMENTS PARAMETERS, the last two as JSON objects."""

import json
import os
import sys

import tweepy

from announce import announce
from firehose_tweepy import Firehose

URL, TOKEN = os.environ["FIREHOSE_URL"], os.environ["FIREHOSE_TOKEN"]


class Printer(tweepy.Stream):
    def on_status(self, status: tweepy.models.Status) -> None:
        print("status", status.id, "by", status.user.id)

    def on_delete(self, status_id: int, user_id: int) -> None:
        print("delete", status_id, "by", user_id)


stream = Printer("x", "x", TOKEN, "x")
firehose = Firehose(stream, URL)

firehose.params = json.loads(sys.argv[3])
stream.on_connect = announce
getattr(stream, sys.argv[1])(**json.loads(sys.argv[2]))
print("ended")
