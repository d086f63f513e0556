import { EventSource } from "eventsource";

const { FIREHOSE_URL, FIREHOSE_TOKEN } = process.env;

const query = new URLSearchParams({ track: "coffee", access_token: FIREHOSE_TOKEN });
const source = new EventSource(`${FIREHOSE_URL}/1.1/statuses/filter.json?${query}`);
source.onmessage = (event) => {
  const message = JSON.parse(event.data);
  if (message.id_str) console.log(message.id_str, message.text);
  if (message.delete) console.log("delete", message.delete.status.id_str);
};
source.addEventListener("disconnect", (event) => {
  if (!JSON.parse(event.data).disconnect.retry) source.close();
});

// The first checkpoint gives the source a cursor to come back with.
source.addEventListener("checkpoint", () => console.log("connected"), { once: true });
