import http from "node:http";
import { ETwitterStreamEvent, TwitterApi } from "twitter-api-v2";

/** @param {string} base An origin, without a path. @param {string} token */
export function connect(base, token) {
  /** @param {import("twitter-api-v2").ITwitterApiBeforeRequestConfigHookArgs} request */
  const redirect = ({ url, params }) => {
    params.url = base + url.pathname + url.search;
  };
  return new TwitterApi(token, {
    plugins: [{ onBeforeRequestConfig: redirect, onBeforeStreamRequestConfig: redirect }],
    httpAgent: base.startsWith("http:") ? new http.Agent() : undefined,
  });
}

/** @param {import("twitter-api-v2").TweetStream} stream One made with autoConnect: false. */
export function resume(stream) {
  const { headers } = stream.requestData.options;
  stream.on(ETwitterStreamEvent.Connected, () => {
    headers["Last-Event-ID"] = stream.originalResponse.headers["firehose-cursor"];
  });
  stream.on(ETwitterStreamEvent.Data, ({ cursor }) => {
    headers["Last-Event-ID"] = cursor;
  });
  return stream.connect({ autoReconnect: true, autoReconnectRetries: "unlimited", nextRetryTimeout: () => 1000 });
}
