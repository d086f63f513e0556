// Usage: node twitter-api.js v1|v2|rules
import { ETwitterStreamEvent } from "twitter-api-v2";
import { connect, resume } from "./firehose-twitter-api.js";

const client = connect(process.env.FIREHOSE_URL, process.env.FIREHOSE_TOKEN);

async function watchV2() {
  await client.v2.updateStreamRules({ add: [{ value: "coffee -decaf", tag: "drinks" }] });
  const stream = client.v2.searchStream({ autoConnect: false });
  stream.on(ETwitterStreamEvent.Data, (message) => {
    if (message.data) console.log(message.data.id, message.data.text, message.matching_rules[0].tag);
    if (message.delete) console.log("delete", message.delete.status.id_str);
  });
  await resume(stream);
  console.log("connected");
}

async function watchV1() {
  const stream = client.v1.filterStream({ track: ["coffee", "東京"], autoConnect: false });
  stream.on(ETwitterStreamEvent.Data, (message) => {
    if (message.id_str) console.log(message.id_str, message.text);
    if (message.delete) console.log("delete", message.delete.status.id_str);
  });
  await resume(stream);
  console.log("connected");
}

async function editRules() {
  const show = async () => console.log("stored", JSON.stringify((await client.v2.streamRules()).data?.map((rule) => rule.value) ?? []));
  await client.v2.searchStream().catch((error) => console.log("no rules", error.code, error.data.connection_issue));
  const added = await client.v2.updateStreamRules({ add: [{ value: "cat", tag: "pets" }, { value: "(cat" }] });
  console.log("created", added.meta.summary.created, "refused", added.errors[0].value);
  await show();
  await client.v2.updateStreamRules({ delete: { ids: [added.data[0].id] } });
  await show();
}

await { v1: watchV1, v2: watchV2, rules: editRules }[process.argv[2]]();
