import json
from typing import Any

from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter
from tweepy.streaming import BaseStream


class Firehose(HTTPAdapter):
    """Sends a stream's requests to base, with params and the last cursor."""

    def __init__(self, stream: BaseStream, base: str, **params: str) -> None:
        super().__init__()
        self.stream, self.base, self.params = stream, base, params
        self.cursor: str | None = None
        self.deliver, stream.on_data = stream.on_data, self.on_data
        stream.session.mount("https://", self)

    def send(self, request: PreparedRequest, **options: Any) -> Response:
        request.prepare_url(self.base + request.path_url, self.params)
        if self.cursor:
            request.headers["Last-Event-ID"] = self.cursor
        response = super().send(request, **{**options, "proxies": {}})
        self.cursor = self.cursor or response.headers.get("Firehose-Cursor")
        return response

    def on_data(self, line: bytes) -> None:
        self.deliver(line)
        message = json.loads(line)
        self.cursor = message["cursor"]
        if message.get("disconnect", {}).get("retry") is False:
            self.stream.disconnect()
