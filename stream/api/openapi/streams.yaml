shared:
  everyStream: &everyStream
    - {$ref: "#/components/parameters/LastEventID"}
    - {$ref: "#/components/parameters/cursor"}
    - {$ref: "#/components/parameters/start_time"}
    - {$ref: "#/components/parameters/end_time"}
    - {$ref: "#/components/parameters/count"}
    - {$ref: "#/components/parameters/backfill_minutes"}
    - {$ref: "#/components/parameters/live"}
    - {$ref: "#/components/parameters/on_gap"}
    - {$ref: "#/components/parameters/language"}
    - {$ref: "#/components/parameters/percent"}
    - {$ref: "#/components/parameters/seed"}
    - {$ref: "#/components/parameters/identifier"}
    - {$ref: "#/components/parameters/sample_by"}
    - {$ref: "#/components/parameters/hot_percent"}
    - {$ref: "#/components/parameters/hot_followers"}
    - {$ref: "#/components/parameters/partition"}
    - {$ref: "#/components/parameters/partitions"}
    - {$ref: "#/components/parameters/checkpoints"}
    - {$ref: "#/components/parameters/stall_warnings"}
    - {$ref: "#/components/parameters/delimited"}
    - {$ref: "#/components/parameters/replace"}
  stream: &stream
    security: [{bearer: []}, {query: []}]
    parameters: [&deletes {$ref: "#/components/parameters/deletes"}]
  form: &form
    requestBody:
      description: Any of the query's parameters. The two are merged.
      content: {application/x-www-form-urlencoded: {schema: {type: object, additionalProperties: {type: string}}}}
  endings: &endings
    "204": {description: EventSource has come back to a range that it finished.}
    default: {$ref: "#/components/responses/Problem"}
  v1: &v1 {<<: *stream, tags: [Streams], responses: {<<: *endings, "200": {$ref: "#/components/responses/Stream"}}}
  v2: &v2 {<<: *stream, tags: [X v2], responses: {<<: *endings, "200": {$ref: "#/components/responses/V2Stream"}}}
  opened: &opened
    description: >-
      Messages without end, each of the schema. As `application/json`, each is a line that ends in CRLF, and a blank line
      follows 10 s of silence. With `Accept: text/event-stream`, each is the `data` of an event whose `id` is its cursor,
      and a notice is an event named after its key.
    headers:
      Firehose-Cursor: {description: Where the stream starts., schema: {type: string}}
      Firehose-Ignored: {description: The parameters that had no effect., schema: {type: string}}
  events: &events {text/event-stream: {schema: {type: string}}}

  firehose: &firehose {<<: *v1, summary: Every public status, description: Needs the `firehose` scope.}
  sample: &sample {<<: *v1, summary: A sample, description: "Needs the `sample` scope. It is 1% unless `percent` is given."}
  filter: &filter
    <<: *v1
    summary: The statuses that match a filter
    description: Needs the `filter` scope, and one of track, follow, locations, rule and rules.
    parameters:
      - *deletes
      - &accents {$ref: "#/components/parameters/fold_accents"}
      - {$ref: "#/components/parameters/track"}
      - {$ref: "#/components/parameters/follow"}
      - {$ref: "#/components/parameters/locations"}
      - {$ref: "#/components/parameters/rule"}
      - {$ref: "#/components/parameters/match"}
      - {$ref: "#/components/parameters/geo"}
      - {$ref: "#/components/parameters/rules"}
  deletes: &onlyDeletes {<<: *v1, summary: Every delete, description: Needs any stream scope. It reaches further back than the log., parameters: []}
  firehoseV2: &firehoseV2 {<<: *v2, summary: Every public post, description: Needs the `firehose` scope. A lone `partition` is one of 20.}
  sampleV2: &sampleV2 {<<: *v2, summary: A 1% sample, description: Needs the `sample` scope.}
  sample10: &sample10 {<<: *v2, summary: A 10% sample, description: Needs the `sample` scope. A lone `partition` is one of 2.}
  search: &search
    <<: *v2
    summary: The posts that match the token's stored rules
    description: Needs the `filter` scope. Without rules it is a 409.
    parameters: [*deletes, *accents]
  compliance: &compliance
    <<: *v2
    summary: Every delete, as a compliance event
    description: Needs any stream scope. A lone `partition` is one of 4.
    parameters: []
    responses: {<<: *endings, "200": {<<: *opened, content: {<<: *events, application/json: {schema: {$ref: "#/components/schemas/ComplianceMessage"}}}}}

paths:
  /1.1/statuses/firehose.json:
    parameters: *everyStream
    get: {<<: *firehose, operationId: streamFirehose}
    post: {<<: [*firehose, *form], operationId: streamFirehoseByPost}
  /1.1/statuses/sample.json:
    parameters: *everyStream
    get: {<<: *sample, operationId: streamSample}
    post: {<<: [*sample, *form], operationId: streamSampleByPost}
  /1.1/statuses/filter.json:
    parameters: *everyStream
    get: {<<: *filter, operationId: streamFilter}
    post: {<<: [*filter, *form], operationId: streamFilterByPost}
  /1.1/statuses/deletes.json:
    parameters: *everyStream
    get: {<<: *onlyDeletes, operationId: streamDeletes}
    post: {<<: [*onlyDeletes, *form], operationId: streamDeletesByPost}
  /statuses/firehose.json: {parameters: *everyStream, get: *firehose, post: {<<: [*firehose, *form]}}
  /statuses/sample.json: {parameters: *everyStream, get: *sample, post: {<<: [*sample, *form]}}
  /statuses/filter.json: {parameters: *everyStream, get: *filter, post: {<<: [*filter, *form]}}
  /statuses/deletes.json: {parameters: *everyStream, get: *onlyDeletes, post: {<<: [*onlyDeletes, *form]}}
  /2/tweets/firehose/stream:
    parameters: *everyStream
    get: {<<: *firehoseV2, operationId: streamV2Firehose}
    post: {<<: [*firehoseV2, *form], operationId: streamV2FirehoseByPost}
  /2/tweets/sample/stream:
    parameters: *everyStream
    get: {<<: *sampleV2, operationId: streamV2Sample}
    post: {<<: [*sampleV2, *form], operationId: streamV2SampleByPost}
  /2/tweets/sample10/stream:
    parameters: *everyStream
    get: {<<: *sample10, operationId: streamV2Sample10}
    post: {<<: [*sample10, *form], operationId: streamV2Sample10ByPost}
  /2/tweets/search/stream:
    parameters: *everyStream
    get: {<<: *search, operationId: streamV2Search}
    post: {<<: [*search, *form], operationId: streamV2SearchByPost}
  /2/tweets/compliance/stream:
    parameters: *everyStream
    get: {<<: *compliance, operationId: streamV2Compliance}
    post: {<<: [*compliance, *form], operationId: streamV2ComplianceByPost}

components:
  responses:
    Stream: {<<: *opened, content: {<<: *events, application/json: {schema: {$ref: "#/components/schemas/Message"}}}}
    V2Stream: {<<: *opened, content: {<<: *events, application/json: {schema: {$ref: "#/components/schemas/V2Message"}}}}
  parameters:
    LastEventID: {name: Last-Event-ID, in: header, schema: {type: string}, description: "A cursor, which wins over `cursor`."}
    cursor:
      {name: cursor, in: query, schema: {type: string}, example: oldest,
       description: "Start just after this cursor, or at `oldest`. The default is now."}
    start_time:
      {name: start_time, in: query, schema: {type: string, format: date-time}, example: "2020-01-02T15:04:05Z",
       description: "Start at this time of arrival."}
    end_time:
      {name: end_time, in: query, schema: {type: string, format: date-time}, example: "2020-01-03T15:04:05Z",
       description: "End at this time of arrival."}
    count:
      {name: count, in: query, schema: {type: integer}, example: 100,
       description: "Start this many events back. A negative one also ends at the head."}
    backfill_minutes:
      {name: backfill_minutes, in: query, schema: {type: integer, minimum: 0}, example: 5,
       description: "Start this many minutes back."}
    live:
      {name: live, in: query, schema: {type: boolean, default: true}, example: false,
       description: "If false, end at the head as it was on connecting."}
    on_gap:
      {name: on_gap, in: query, schema: {type: string, enum: [fail, skip], default: fail}, example: skip,
       description: "With `skip`, go on past lost history after a `gap` message."}
    language:
      {name: language, in: query, schema: {type: string}, example: "en,ja",
       description: "Only these languages."}
    percent:
      {name: percent, in: query, schema: {type: number, minimum: 0.001, maximum: 100}, example: 10,
       description: "A sample by a keyed hash of the id. A smaller one lies inside a larger."}
    seed:
      {name: seed, in: query, schema: {type: string}, example: study-2,
       description: "Draws an independent sample. On a sample route it needs the `firehose` scope."}
    identifier:
      {name: identifier, in: query, schema: {type: string}, example: study-2,
       description: "Another name for `seed`, ignored without the `firehose` scope."}
    sample_by:
      {name: sample_by, in: query, schema: {type: string, enum: [status, author], default: status}, example: author,
       description: "Sample statuses, or whole authors."}
    hot_percent:
      {name: hot_percent, in: query, schema: {type: number, minimum: 0.001, maximum: 100}, example: 50,
       description: "The sample's size among popular authors."}
    hot_followers:
      {name: hot_followers, in: query, schema: {type: integer, minimum: 0, default: 10000}, example: 500,
       description: "The followers that make an author popular."}
    partition:
      {name: partition, in: query, schema: {type: integer, minimum: 1}, example: 1,
       description: "Which part of the stream, split by status id."}
    partitions:
      {name: partitions, in: query, schema: {type: integer, minimum: 1}, example: 2,
       description: "How many parts there are."}
    checkpoints:
      {name: checkpoints, in: query, schema: {type: boolean, default: false}, example: true,
       description: "Send a `checkpoint` on connecting and every 10 s. Server-sent events always do."}
    stall_warnings:
      {name: stall_warnings, in: query, schema: {type: boolean, default: false}, example: true,
       description: "Send a `warning` to a reader that is far behind. Server-sent events always do."}
    delimited:
      {name: delimited, in: query, schema: {type: string, enum: [length]}, example: length,
       description: "Put each message's length in bytes on a line before it."}
    replace:
      {name: replace, in: query, schema: {type: boolean, default: false}, example: true,
       description: "At the connection cap, displace the token's oldest stream."}
    deletes:
      {name: deletes, in: query, schema: {type: string, enum: [matching, all, none], default: matching}, example: all,
       description: "Which deletes to send."}
    fold_accents:
      {name: fold_accents, in: query, schema: {type: boolean, default: false}, example: true,
       description: "Ignore the accents of Latin letters."}
    track:
      {name: track, in: query, schema: {type: string}, example: "coffee,night bus",
       description: "Phrases with commas between them. Any may match, with all of its terms."}
    follow:
      {name: follow, in: query, schema: {type: string}, example: "7,@ann",
       description: "User ids or screen names."}
    locations:
      {name: locations, in: query, schema: {type: string}, example: "-10,35,30,60",
       description: "Boxes, each as west,south,east,north."}
    rule:
      {name: rule, in: query, schema: {type: string}, example: "(cat OR dog) lang:en",
       description: "A rule in X's filtered-stream syntax."}
    match:
      {name: match, in: query, schema: {type: string, enum: [any, all], default: any}, example: all,
       description: "Whether one or each of track, follow, locations and rule must match."}
    geo:
      {name: geo, in: query, schema: {type: string, enum: [overlap, within, point], default: overlap}, example: point,
       description: "How a place counts for `locations`, when a status has no point."}
    rules:
      {name: rules, in: query, schema: {type: string, enum: [stored]}, example: stored,
       description: "Match the token's stored rules instead, and add `matching_rules`."}
